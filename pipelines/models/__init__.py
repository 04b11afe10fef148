"""The detector architectures."""
