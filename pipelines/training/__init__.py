"""Trains detectors, and scores and restores their checkpoints."""
