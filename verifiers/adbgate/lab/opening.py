"""The one place that makes the way to a device."""

from adbgate.adb.address import Target
from adbgate.adb.transport import Transport
from adbgate.model.record import RunOptions
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.events import Emit
from adbgate.session.recording.contents import Recording
from adbgate.session.recording.transports import RecordingTransport, ReplayTransport
from adbgate.session.session import Session
from adbgate.version import EARLIER_RELEASES


def open_device(
    target: Target,
    options: RunOptions,
    emit: Emit = lambda event: None,
    *,
    record: bool = False,
    replay: Recording | None = None,
    asker: str = "",
    devices: int = 1,
) -> MonitoredDevice:
    """Return a device with a session of its own. Nothing is asked yet, and its monitors have not started.

    `asker` keeps its commands' ids apart from those of another session on the same device in the run.
    `devices` is how many the run has.
    """
    transport: Transport
    if replay:
        transport = ReplayTransport(one for one in replay.exchanges if one.device == target.name)
        transport.replays_earlier_release = replay.adbgate_version in EARLIER_RELEASES
    else:
        from adbgate.adb.live import AdbTransport  # It loads adbutils, which is slow.

        transport = AdbTransport(target)
        if record:
            transport = RecordingTransport(target.name, transport, emit)
    return MonitoredDevice(Session(target, transport, options, emit, asker), emit, devices)
