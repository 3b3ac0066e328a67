"""What to ask a device, and how to read its answer. Nothing here judges."""
