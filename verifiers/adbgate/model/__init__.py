"""The record of a run, and every rule of the verdict."""
