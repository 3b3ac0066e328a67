"""What the screen shows, and input to it."""
