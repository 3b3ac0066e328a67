"""Devices whose log meets its limits, and specs that make it do so."""

from adbgate_fake.android.logs.audit import Denial

USER_BUILD = {"ro.build.type": "user", "ro.debuggable": "0"}
BURST = '[[command]]\nrun = "setprop debug.burst 1"\n'
DENIALS = '[[denials]]\ndomains = ["sidebar_app"]\n'
ABSENT = '[[log]]\nmatches = "panel failed"\nabsent = true\n'
FLOOD = '[[command]]\nrun = "echo flood"\n'


def limited(android="17", *, user=False, **more):
    """A profile with the kernel's audit limit, and with buffers that wrap."""
    properties = {**(USER_BUILD if user else {}), **more.pop("properties", {})}
    return {"android": android, "audit": "denials", "log_buffer_kib": 64, "properties": properties, **more}


def burst(fake, count=30):
    """Deny another domain things, faster than the limit allows."""
    for _ in range(count):
        fake.audit.deny(Denial("other", "sysfs", "file", "read", "other"))


def with_bursts(fake, count=30):
    """Make the command of BURST cause one."""
    fake.properties.triggers.append(lambda name: name == "debug.burst" and burst(fake, count))
    return fake


def flood_fault(buffer):
    """The fault by which the command of FLOOD wraps a buffer of 64 KiB while the stream is held up."""
    record = {"buffer": buffer, "priority": "I", "tag": "Busy", "message": "x" * 100, "repeat": 1000}
    return {"command": "^echo flood", "kind": "slow-reader", "logs": [record]}
