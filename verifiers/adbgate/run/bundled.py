"""Lists the bundled suites. This module imports no pytest, so a device can be asked before pytest loads."""

import os
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "suites"


@dataclass(frozen=True)
class Bundled:
    path: Path
    description: str
    identity: str
    """Stands in a report where a user's file has its hash, and the gate compares it.

    Change it only when the suite's meaning changes: stored reports of the suite then no longer gate.
    A suite of 0.1.0 has the hash that its file had then, which that release's reports hold. A later one
    has the hash of its name and a number to count up.
    """
    notice: tuple[str, ...] = ()
    """The lines that a run prints before it touches a device."""


DEFAULT = "sidebar"
DEFAULT_IN_WORDS = f"./verify.toml if there is one, else {DEFAULT}"
BUNDLED = {
    "sidebar": Bundled(
        FOLDER / "test_sidebar.py",
        "Boot, system_server, crashes, the sidebar service and app",
        "c126a4b86a505c5ed3102ff1934d88dc83148e1b3e3c603599de59aafc4f830c",
    ),
    "selftest": Bundled(
        FOLDER / "selftest.toml",
        "That adbgate sees faults here; plants some, and reboots",
        sha256(b"selftest 1").hexdigest(),
        (
            "selftest will now do this to each device, in a few minutes:",
            "  wake it, loosen its log's limits, open Settings, and ask every kind of check a few things",
            "  write a log line, cause an SELinux denial, and crash four shells of its own",
            "  hang and crash Android's Shell app, and clear the crash buffer",
            "  restart system_server, which closes every app, and then reboot",
            "Run by itself, it overlooks earlier crashes, as with --since=now.",
            "It installs nothing. Where the build gives root, it borrows that for a check that needs it.",
            "Use a cable, or --connect for HOST:PORT. If the device has a PIN, unlock it first.",
            "Ctrl-C stops it, with no reboot.",
        ),
    ),
    "appfunctions": Bundled(
        FOLDER / "appfunctions.toml",
        "Android's AppFunctions: service, flags, settings",
        "34b96ffb1b73113097a43cc6463b4d533f3062eb11e8c72071c0a0862189514e",
    ),
    "aohp": Bundled(
        FOLDER / "aohp.toml",
        "The AOHP fork: its services, app, daemon and files",
        "63a094c6e9aac88060bd083ebcdfe6a5038a764384251d7ba34540451058cbae",
    ),
    "aohp-security": Bundled(
        FOLDER / "aohp-security.toml",
        "AOHP's five security cases; leaves state in memory",
        "aab65b21728d0a4a7aaa207b8fd0ad620acb9585182c8cefd812a3b6c8b705aa",
    ),
}
BY_LABEL = {f"adbgate/suites/{suite.path.name}": name for name, suite in BUNDLED.items()}
"""The name of each, by what ids and reports call its file."""
SELFTEST = BUNDLED["selftest"].path
"""By itself, it runs as with --since=now: it judges adbgate, and not what the device did before."""
SELFTEST_ID = "adbgate/suites/selftest.toml::"
"""How the id of each of its own checks starts."""
BASELINE_FILE = BUNDLED[DEFAULT].path
"""Holds the three checks that every suite gets."""
BASELINE = {
    "sys.boot_completed": "adbgate/suites/test_sidebar.py::test_boot_completed",
    "system_server": "adbgate/suites/test_sidebar.py::test_system_server_is_stable",
    "crash buffer": "adbgate/suites/test_sidebar.py::test_crash_buffer_is_clean",
}
"""The id of each of those, by its subject. A user's copy of one takes its id."""
BASELINE_IDENTITY = "c126a4b86a505c5ed3102ff1934d88dc83148e1b3e3c603599de59aafc4f830c"
"""As `Bundled.identity`, for those three. A change to the sidebar's own checks leaves other suites alone."""


def file_of(word: str, cwd: Path) -> Path | None:
    """Return the bundled file that a word means: a suite's name, or the id of one of its checks."""
    file = word.partition("::")[0]
    name = BY_LABEL[file] if file in BY_LABEL and not os.path.lexists(cwd / file) else word
    return BUNDLED[name].path if name in BUNDLED else None
