"""The public names that need no pydantic. `adbgate` imports them from here on first use."""

from adbgate.android.crashes.buffer import Crash
from adbgate.android.crashes.stability import Incident
from adbgate.android.denials import Denial
from adbgate.android.files import File
from adbgate.android.flags import Flag
from adbgate.android.init_services import InitService
from adbgate.android.logs.text import LogRecord
from adbgate.android.packages import Package
from adbgate.android.processes import Owner, Process
from adbgate.android.screen.ui import Node, Ui
from adbgate.android.selinux import SELinux
from adbgate.android.services import Service
from adbgate.android.window import Mark
from adbgate.device import Device
from adbgate.model.applicability import not_applicable
from adbgate.model.errors import (
    ActionFailed,
    DeviceUnreachable,
    Garbled,
    QueryFailed,
    QueryTimedOut,
    Unobservable,
)
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.session.query import Answer

__all__ = [
    "ActionFailed",
    "Answer",
    "Crash",
    "Denial",
    "Device",
    "DeviceUnreachable",
    "File",
    "Finding",
    "Flag",
    "Garbled",
    "Incident",
    "InitService",
    "LogRecord",
    "Mark",
    "Node",
    "Owner",
    "Package",
    "Process",
    "QueryFailed",
    "QueryTimedOut",
    "SELinux",
    "Service",
    "Ui",
    "Unobservable",
    "failed",
    "not_applicable",
    "passed",
    "skipped",
]
