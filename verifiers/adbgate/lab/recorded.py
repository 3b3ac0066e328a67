"""The lab that a run's options ask for: plain, recording or replaying."""

from collections.abc import Sequence

from adbgate.adb.address import Target
from adbgate.lab.lab import Lab, adb_line
from adbgate.lab.options import Options
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.events import Emit
from adbgate.session.recording.contents import RecordTo
from adbgate.session.recording.transports import RecordingTransport, ReplayTransport
from adbgate.session.session import Transport


def lab_for(targets: Sequence[Target], options: Options, emit: Emit) -> Lab:
    if options.record:
        emit(RecordTo(options.record, tuple(targets)))
    if options.record or options.replay:
        return _TapedLab(targets, options, emit)
    return Lab(targets, options.run, emit)


class _TapedLab(Lab):
    """Tells its lines when the closing look begins, so that no earlier answer can stand in for it."""

    def __init__(self, targets: Sequence[Target], options: Options, emit: Emit) -> None:
        super().__init__(targets, options.run, emit, self._taped_line)
        self._replay = options.replay
        self._monitored: dict[str, MonitoredDevice] = {}
        if options.replay:
            # Which of a device's names gets checked is a race, and only the winner has answers.
            self._boots |= {boot: name for boot, name in options.replay.boots.items() if name in self.targets}

    def reached(self, name: str) -> MonitoredDevice:
        self._monitored[name] = super().reached(name)
        return self._monitored[name]

    def _taped_line(self, target: Target) -> Transport:
        name = target.name

        def closing() -> bool:
            return name in self._monitored and self._monitored[name].closing

        if self._replay:
            return ReplayTransport((one for one in self._replay.exchanges if one.device == name), closing)
        return RecordingTransport(name, adb_line(target), closing, self._emit)
