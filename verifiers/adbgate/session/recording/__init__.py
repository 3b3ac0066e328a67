"""Keeps the exact answers of a run's devices, and gives them again with no device."""
