"""Finds what `pm list packages` shows only when asked: APEXes, libraries and hidden system apps."""

import re

from adbgate.android.parsing import refuse_if_cut, rows, whole_dump
from adbgate.model.errors import Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

_ROW = re.compile(r"package:(\S+)", re.ASCII)
_LIBRARY = re.compile(r"  \S+(?: version=(-?[0-9]+))? -> +\((\w+)\) (\S.*)")
_UNKNOWN_OPTION = "Error: Unknown option: --match-libraries"
_WHAT = "whether the package is an APEX, a library, or hidden until it is installed"


def parse_names(answer: Answer) -> frozenset[str]:
    """Return the names in a list of packages, which may be empty."""
    if answer.exit_code or (answer.stderr_bytes and not answer.stdout_bytes):
        raise Garbled(answer.complaint())
    return frozenset(row[1] for row in rows(answer.lines(), _ROW, '"package:NAME"'))


def parse_with_libraries(answer: Answer) -> frozenset[str] | None:
    """Return the names in the list, or None if `pm` lacks the option for libraries, as on Android 12."""
    return (
        None if answer.exit_code and _UNKNOWN_OPTION in answer.stdout + answer.stderr else parse_names(answer)
    )


def parse_libraries(answer: Answer) -> dict[str, str]:
    """Return the name of each package that holds a library, by the name that `dumpsys package` knows it by.

    Each version of a static library is a package of its own there, named PACKAGE_VERSION.
    """
    lines = [line for line in whole_dump(answer) if line]
    if lines[:1] != ["Libraries:"]:
        raise Garbled(f"expected the list of libraries; {answer.complaint()}")
    refuse_if_cut(answer, "the list of libraries")
    listed = (row.groups() for row in rows(lines[1:], _LIBRARY, '"NAME -> (apk) PACKAGE"'))
    return {
        holder: holder.removesuffix(f"_{version}") if version else holder
        for version, form, holder in listed
        if form == "apk"
    }


LIBRARIES = Query("dumpsys package libraries", parse_libraries, private=True)


def library_packages(probe: Probe) -> dict[str, str]:
    """Return the packages that hold a library, as `parse_libraries` does."""
    return probe.confirm(LIBRARIES, "whether the package is a library", is_new=True) or {}


def confirm_not_unlisted(probe: Probe, name: str, usual_list: str, *, or_hidden: bool) -> None:
    """Raise Unobservable if the package is an APEX or a library, which the usual list leaves out.

    With `or_hidden`, also if it is a system app that is hidden until it is installed.
    """

    def names(command: str) -> frozenset[str]:
        return probe.confirm(Query(command, parse_names, private=True), _WHAT, is_new=True) or frozenset()

    if name in names(f"{usual_list} --apex-only"):
        raise probe.cannot_see("is an APEX, which is no installed app; check it with [[apex]]")
    wider = f"{usual_list} -a" if or_hidden else usual_list
    with_libraries = Query(f"{wider} --match-libraries", parse_with_libraries, (0, 255), private=True)
    known = probe.confirm(with_libraries, _WHAT, is_new=True)
    if known is None:
        known = frozenset(library_packages(probe).values()) | (names(wider) if or_hidden else set())
    if name in known:
        hidden = " or as a system app that is hidden until it is installed" if or_hidden else ""
        raise probe.cannot_see(f"is on the device, as a library{hidden}; check its APK with [[file]]")
