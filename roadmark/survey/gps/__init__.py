"""Where the vehicle was, and when."""
