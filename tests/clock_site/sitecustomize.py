"""Puts a run on its test's clock. The `clock` fixture adds this folder to PYTHONPATH."""

from skipping_clock import join_from_environment

join_from_environment()
