"""The one rule for whether two names mean the same process."""

COMM_LIMIT = 15
"""How many bytes of a process's name the kernel keeps."""


def is_named(process: str, name: str) -> bool:
    """Return whether `name` is the process's whole name, or the file name in its path."""
    is_path = process.startswith(("/", "./", "../"))
    return bool(name) and (name == process or (is_path and name == process.rpartition("/")[2]))


def same_process(one: str, other: str, *, may_be_cut: bool = False) -> bool:
    """Return whether two of the device's records name the same process.

    Until its dump comes, a native crash has only the last 15 characters of the name. `may_be_cut` accepts
    those. Many apps share them, so it is for finding a trace, and never for excusing a crash.
    """
    short, long = sorted((one, other), key=len)
    return is_named(long, short) or (may_be_cut and len(short) == COMM_LIMIT and long.endswith(short))
