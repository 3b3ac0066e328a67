"""What a run is, and the one function that decides it."""
