"""Retroreflection of lane lines from a luminance camera, after Chun et al. (2020)."""
