"""Collects the evidence for failures. Nothing here can change a verdict."""
