"""Runs a retroreflection model, and shows and scores its readings."""
