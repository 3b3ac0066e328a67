"""Judges what the queries saw."""
