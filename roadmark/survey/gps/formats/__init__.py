"""The files that loggers write: a module for each."""
