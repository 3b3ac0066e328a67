"""Speaks to the adb server."""
