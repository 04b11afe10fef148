"""Data types, files, images and annotation formats."""
