"""Merges surveys into a register, in which each line and marking stands once, with its history."""
