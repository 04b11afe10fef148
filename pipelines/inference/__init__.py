"""Runs a detector on images, video and folders."""
