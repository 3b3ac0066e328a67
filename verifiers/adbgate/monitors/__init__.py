"""What follows a device through a whole run."""
