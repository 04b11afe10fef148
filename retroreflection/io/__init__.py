"""Luminance frames, their times and their labels, from files."""
