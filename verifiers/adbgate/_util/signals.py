"""The signals that stop a run, and how long it may then take to end."""

import signal

STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)

GRACE = 10
"""How long a process may linger once it has finished, been told to stop, or outlived a test's timeout."""
GRACE_TO_PUT_BACK = 300
"""Putting a value back can take a reboot. A second Ctrl-C gives that up."""
