"""What happens to a device between two rounds of a soak."""

from adbgate.android.logs.stream import DeviceLog
from adbgate.android.window import Timeline
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.attaching import Allowance


def end_round(monitored: MonitoredDevice) -> bool:
    """Takes a closing look. Gives whether the device is still there, and in the boot that it should be in."""
    return monitored.reachable and monitored.look_again()


def begin_round(monitored: MonitoredDevice) -> None:
    """No answer of an earlier round is shared with this one, not even by the baseline checks."""
    session = monitored.session
    session.answers.start_over()
    session.state(Timeline).steps.clear()
    session.state(Allowance).renew()
    session.state(DeviceLog).tidy()
