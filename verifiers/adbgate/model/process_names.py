"""The one rule for whether two names mean the same process, and the globs that name several."""

import re
from fnmatch import fnmatchcase

COMM_LIMIT = 15
"""How many bytes of a process's name the kernel keeps."""

_SYSTEM_SERVER = ("system_server", "system", "system_process")
"""The activity manager logs its own ANRs under the second name, and debuggers show the third."""
_WILDCARD = r"[*?\[]"


def is_named(process: str, name: str) -> bool:
    """Return whether `name` is the process's whole name, or the file name in its path."""
    return bool(name) and name in _names_of(process)


def _names_of(process: str) -> tuple[str, ...]:
    is_path = process.startswith(("/", "./", "../"))
    return (process, process.rpartition("/")[2]) if is_path else (process,)


def is_glob(name: str) -> bool:
    return re.search(_WILDCARD, name) is not None


def check_name_or_glob(name: str) -> str:
    """Return the text. Raise ValueError for a glob that starts with no part of a name."""
    if is_glob(name) and not re.search(r"[^\W_]", re.split(_WILDCARD, name)[0]):
        raise ValueError(
            f"{name!r} could cover any process: start the glob with a part of the name, as in 'com.vendor.*'"
        )
    return name


def fits_glob(process: str, glob: str) -> bool:
    """Return whether a glob fits the process's whole name, or the file name in its path.

    None fits system_server. A name that itself holds a wildcard fits as it is written.
    """
    names = _names_of(process)
    return names[-1] not in _SYSTEM_SERVER and any(name == glob or fnmatchcase(name, glob) for name in names)


def same_process(one: str, other: str, *, may_be_cut: bool = False) -> bool:
    """Return whether two of the device's records name the same process.

    Until its dump comes, a native crash has only the last 15 characters of the name. `may_be_cut` accepts
    those. Many apps share them, so it is for finding a trace, and never for excusing a crash.
    """
    short, long = sorted((one, other), key=len)
    return is_named(long, short) or (may_be_cut and len(short) == COMM_LIMIT and long.endswith(short))
