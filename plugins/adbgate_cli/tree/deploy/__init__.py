"""Puts a build on a device, and confirms each step by looking."""
