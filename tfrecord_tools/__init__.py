"""Datasets to TFRecords and back, and label maps."""
