"""`adbgate restore`"""

import argparse
import os
from contextlib import ExitStack

from adbgate._util.console import say
from adbgate._util.refusal import Refused, require_sockets
from adbgate.changes.leftovers import Leftovers
from adbgate.lab import options
from adbgate.lab.lab import Lab
from adbgate.lab.leases import lease_for_run
from adbgate.model.errors import NoLease
from adbgate.model.record import Change, CheckResult
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.events import Event
from adbgate_cli.arguments import RefusingParser, add_run_options

_OPTIONS = ("--serial", "--cvd-group", "--connect", "--query-timeout", "--lease-wait")


def run(args: list[str]) -> int:
    """Put back what earlier runs left on each named device, and return the exit status."""
    given = _parser().parse_args(args)
    chosen = options.validate(given, os.environ, "adbgate restore")
    require_sockets()
    events: list[Event] = []
    with ExitStack() as cleanup:
        try:
            lease_for_run(chosen, cleanup, acts=True)
        except NoLease as error:
            raise Refused(f"no lease: {error}") from None
        lab = Lab(chosen, events.append)
        clean = [_restore(lab.ready(name), events, forget=given.forget) for name in lab.names]
    say("RESTORE OK" if all(clean) else "RESTORE FAILED")
    return 0 if all(clean) else 1


def _restore(device: MonitoredDevice, events: list[Event], *, forget: bool) -> bool:
    """Put back what opening the device has left, and print the outcome. Return whether all is back."""
    name = device.session.target.name
    stuck: list[Event] = []
    if device.reachable:
        insist = None if forget else device.disruptions
        Leftovers(device.session, device.changes, stuck.append, insist=insist, forget=forget).settle()
        device.session.written.wait_for_the_last_write()
    else:
        stuck = [event for event in events if isinstance(event, CheckResult) and event.device == name]
    changes = {one.what: one for one in events if isinstance(one, Change) and one.device == name}
    words = {"put back": "put back"} | ({"not put back": "forgotten"} if forget and not stuck else {})
    lines = [f"ok    {one.what}: {words[one.outcome]}" for one in changes.values() if one.outcome in words]
    lines += [f"FAIL  {one.subject} {one.message}" for one in stuck if isinstance(one, CheckResult)]
    say(*(f"{device.session.masks.apply(line)} [{name}]" for line in lines))
    return not stuck


def _parser() -> argparse.ArgumentParser:
    parser = RefusingParser(
        prog="adbgate restore",
        description="Puts back the values that earlier runs on this host left on a device. "
        "Unlike a run, it takes root or reboots where it must.",
        epilog="Exit status: 0 when nothing is left, 1 when something is, 2 when it is refused.",
    )
    add_run_options(parser, lambda flag: flag in _OPTIONS)
    parser.add_argument("--forget", action="store_true", help="leave what does not simply go back, for good")
    return parser
