"""Finds what `pm list packages` shows only when asked: APEXes, libraries and hidden system apps."""

import re

from adbgate.android.parsing import rows
from adbgate.model.errors import Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

_ROW = re.compile(r"(?:package|library):(\S+)", re.ASCII)
_UNKNOWN_OPTION = "Error: Unknown option: --match-libraries"
_WHAT = "whether the package is an APEX, a library, or hidden until it is installed"


def parse_names(answer: Answer) -> frozenset[str]:
    """Return the names in a list of packages or libraries, which may be empty."""
    if answer.exit_code or (answer.stderr_bytes and not answer.stdout_bytes):
        raise Garbled(answer.complaint())
    return frozenset(row[1] for row in rows(answer.lines(), _ROW, '"package:NAME"'))


def parse_with_libraries(answer: Answer) -> frozenset[str] | None:
    """Return the names in the list, or None if `pm` lacks the option for libraries, as on Android 12."""
    return (
        None if answer.exit_code and _UNKNOWN_OPTION in answer.stdout + answer.stderr else parse_names(answer)
    )


def confirm_not_unlisted(probe: Probe, name: str, usual_list: str) -> None:
    """Raise Unobservable if the device has a package of a sort that the usual list leaves out."""

    def names(command: str) -> frozenset[str]:
        return probe.confirm(Query(command, parse_names, private=True), _WHAT, is_new=True) or frozenset()

    if name in names(f"{usual_list} --apex-only"):
        raise probe.cannot_see("is an APEX, which is no installed app; check it with [[apex]]")
    with_libraries = Query(f"{usual_list} -a --match-libraries", parse_with_libraries, (0, 255), private=True)
    known = probe.confirm(with_libraries, _WHAT, is_new=True)
    if known is None:
        known = names(f"{usual_list} -a") | names("pm list libraries")
    if name in known:
        raise probe.cannot_see(
            "is on the device, as a library or as a system app that is hidden until it is installed;"
            " check its APK with [[file]]"
        )
