"""Simulated frames from a luminance camera, with a known ratio of line to plate."""
