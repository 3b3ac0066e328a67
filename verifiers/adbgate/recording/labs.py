"""The lab that a run's options ask for: plain, recording or replaying."""

from collections.abc import Sequence

from adbgate.adb.address import Target
from adbgate.entries import Note
from adbgate.lab import Lab, adb_line
from adbgate.options import Options
from adbgate.recording.lines import Player, Recorder
from adbgate.recording.tape import RecordTo
from adbgate.session import Line
from adbgate.watch import Watch


def lab_for(targets: Sequence[Target], options: Options, note: Note) -> Lab:
    if options.record:
        note(RecordTo(options.record, tuple(targets)))
    if options.record or options.replay:
        return _TapedLab(targets, options, note)
    return Lab(targets, options.run, note)


class _TapedLab(Lab):
    """Tells its lines when the closing look begins, so that no earlier answer can stand in for it."""

    def __init__(self, targets: Sequence[Target], options: Options, note: Note) -> None:
        super().__init__(targets, options.run, note, self._taped_line)
        self._replay = options.replay
        self._watches: dict[str, Watch] = {}
        if options.replay:
            # Which of a device's names gets checked is a race, and only the winner has answers.
            self._boots |= {boot: name for boot, name in options.replay.boots.items() if name in self.targets}

    def reached(self, name: str) -> Watch:
        self._watches[name] = super().reached(name)
        return self._watches[name]

    def _taped_line(self, target: Target) -> Line:
        name = target.name

        def closing() -> bool:
            return name in self._watches and self._watches[name].closing

        if self._replay:
            return Player((one for one in self._replay.exchanges if one.device == name), closing)
        return Recorder(name, adb_line(target), closing, self._note)
