"""Says what private data a handoff may hold, in the same words on its page and on the terminal."""

from adbgate.history.handoff.contents import BUILD_LOG, CHAIN, RECORDING, SUITE, Handoff

WARNING = "Files that look like credentials are not packed. The rest may hold:"

_OF_ATTACHMENTS = {
    "log": "whatever any app logged, such as accounts, locations and tokens",
    "tombstone": "memory of crashed processes",
    "anr": "stacks of running apps",
    "dropbox": "the system's crash records",
    "screenshot": "whatever was on the screen",
    "bugreport": "a full bugreport, with accounts, networks and every app's state",
    "file": "whatever the tests attached",
}


def private_data(handoff: Handoff) -> list[str]:
    """Return one line for each part that the zip holds."""
    lines = [
        "reports: serials, host names, adb servers' addresses, screenshots, and what the suite asked "
        "about, with the answers"
    ]
    kinds = {each.kind for each in handoff.record.all_attachments() if each.path in handoff.members}
    if kinds:
        lines.append(
            "attachments: " + "; ".join(text for kind, text in _OF_ATTACHMENTS.items() if kind in kinds)
        )
    if RECORDING in handoff.members:
        lines.append(
            "recording: every answer and all typed text, as --record kept them, perhaps with the whole log"
        )
    if handoff.holds(SUITE):
        lines.append("suite: your tests' source and data, and build outputs that they compare with")
    if BUILD_LOG in handoff.members or CHAIN in handoff.members:
        lines.append("build: the tree's paths and commits, and whatever the build printed")
    return lines
