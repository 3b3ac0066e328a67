"""The error for bad input."""

import os

FOLDER_IS_GONE = "the working folder has been removed"


class Refused(Exception):
    """An option, target or file is not acceptable, and no device was asked. Exit status 2."""


def has_working_folder() -> bool:
    """Return whether the current directory still exists."""
    try:
        os.getcwd()
    except FileNotFoundError:
        return False
    return True
