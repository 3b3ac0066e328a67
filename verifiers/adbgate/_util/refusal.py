"""The error for bad input."""


class Refused(Exception):
    """An option, target or file is not acceptable, and no device was asked. Exit status 2."""
