"""Views: homographies from a camera's frame to a network's input."""
