"""Puts a build on a device, and confirms each step by reading its effect back."""
