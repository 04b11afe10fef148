"""Detectors: configs, models, training, export and inference."""
