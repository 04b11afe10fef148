"""A small network that finds, in a thumbnail, where the road begins and whether the light allows judging paint."""
