"""The markings along a drive, each listed once."""
