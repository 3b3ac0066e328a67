"""The bundled suites. This module imports no pytest, so a device can be asked before pytest loads."""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Bundled:
    path: Path
    description: str


DEFAULT = "sidebar"
BUNDLED = {
    "sidebar": Bundled(
        FOLDER / "test_sidebar.py", "Boot, system_server, crashes, the sidebar service and app"
    ),
    "appfunctions": Bundled(FOLDER / "appfunctions.toml", "Android's AppFunctions: service, flags, settings"),
    "aohp": Bundled(FOLDER / "aohp.toml", "The AOHP fork: its services, app, daemon and files"),
    "aohp-security": Bundled(
        FOLDER / "aohp-security.toml", "AOHP's five security cases; leaves state in memory"
    ),
}
BASELINE_FILE = BUNDLED[DEFAULT].path
"""Holds the three checks that every suite gets."""
