"""Holds a coding agent to the verdict. A plain verification never imports this."""
