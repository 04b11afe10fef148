"""The state of the lane lines, segment by segment."""
