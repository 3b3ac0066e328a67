"""Turns what a scenario plants into fake devices."""

from itertools import count

from adbgate_fake import FakeDevice, Fault, LogRecord
from laws.features import FEATURES, Profile
from laws.scenario import Event, Look, Phone, Scenario
from laws.suite_files import FLAG, WATCH_SECONDS

_BUFFERS = ("main", "system", "events")


def profile_of(phone: Phone, scenario: Scenario) -> Profile:
    """Return a device's state: each feature that the suite asks about, healthy or broken."""
    profile = {"stock_services": 3, "stock_packages": 3, "flags": {FLAG: {}}}
    if scenario.android:
        profile["android"] = scenario.android
    for name in dict.fromkeys(step.feature for step in scenario.steps if isinstance(step, Look)):
        feature = FEATURES[name]
        profile = merged(
            profile, feature.broken[phone.broken[name]] if name in phone.broken else feature.healthy
        )
    return profile


def merged(profile: Profile, more: Profile) -> Profile:
    both = profile | more
    for key in profile.keys() & more.keys():
        both[key] = profile[key] + more[key] if isinstance(more[key], list) else profile[key] | more[key]
    return both


def plant_events(phone: Phone, device: FakeDevice) -> None:
    """Write the events from before the run, and tie each other one to its poke."""
    pids = count(4000)
    device.root = phone.has_root
    if phone.log_was_cleared:
        device.log(*(LogRecord(buffer=buffer, tag="Old", message="gone") for buffer in _BUFFERS))
        device.logd.clear(_BUFFERS)
    device.log(*(record_of(event, next(pids)) for event in phone.before))
    triggers = [
        (event, {"command": f"^fake-step {poke}$"}) for poke in phone.after for event in phone.after[poke]
    ]
    for poke, events in phone.late.items():
        triggers += [(event, {"step": poke, "after_seconds": WATCH_SECONDS - 10}) for event in events]
    for event, trigger in reversed(triggers):
        if event.kind in ("restart", "reboot", "offline"):
            device.add_fault(Fault(kind=event.kind, expect="either", **trigger))
        else:
            device.add_fault(
                Fault(kind="crash", logs=[record_of(event, next(pids))], expect="either", **trigger)
            )


def record_of(event: Event, pid: int) -> LogRecord:
    match event.kind:
        case "crash":
            message = f"FATAL EXCEPTION: main\nProcess: {event.who}, PID: {pid}\n{event.what}: synthetic"
            return LogRecord(message=message, pid=pid)
        case "anr":
            message = f"[0,{pid},{event.who},952680005,{event.what}]"
            return LogRecord(buffer="events", tag="am_anr", priority="I", message=message)
        case "denial":
            target, permission = event.what.split()
            contexts = f"scontext=u:r:{event.who}:s0 tcontext=u:object_r:{target}:s0"
            message = f"avc: denied {{ {permission} }} for {contexts} tclass=file permissive=0"
            return LogRecord(buffer="main", tag="auditd", priority="I", message=message)
    return LogRecord(
        buffer="main", tag=event.who, message="ready" if event.kind == "ready" else f"FATAL {event.what}"
    )
