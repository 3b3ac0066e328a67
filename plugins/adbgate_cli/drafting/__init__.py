"""Drafts a spec from what a device shows."""
