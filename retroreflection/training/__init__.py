"""Trains and exports retroreflection models."""
