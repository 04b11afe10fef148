"""Rendered road scenes with known markings."""
