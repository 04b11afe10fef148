"""Trains any network: the loop, its step, schedules, checkpoints and distribution."""
