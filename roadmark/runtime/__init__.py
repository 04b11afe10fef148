"""Exported networks: writing and running LiteRT models and SavedModels."""
