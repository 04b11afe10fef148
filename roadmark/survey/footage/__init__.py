"""What was filmed, when, and through which camera."""
