"""Says why a check failed. It adds evidence, and never changes a status."""
