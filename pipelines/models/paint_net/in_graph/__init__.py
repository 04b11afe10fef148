"""The decoder as a graph of fixed sizes, so that an export needs no Python. It gives boxes and no outlines."""
