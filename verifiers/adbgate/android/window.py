"""Works out the window of a device's time that a check covers."""

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal

from adbgate.android.clock import BOOT_TIME, NOW
from adbgate.model.record import SINCE_NOW, DeviceTime
from adbgate.session.probe import Probe
from adbgate.session.session import Session
from adbgate.session.truth import ambiguous
from adbgate.timestamps import SECOND, format_epoch, parse_epoch


@dataclass(frozen=True)
class Mark:
    """A moment of a run, on one device. Pass it as `since` to open a window there."""

    time_ns: int
    """On the device's clock."""
    _boot_ns: int = field(repr=False)
    _session: Session = field(repr=False)
    _catch_up: object = field(repr=False)
    _property_state: int = field(repr=False)
    _step: str = field(default="", repr=False)

    __bool__ = ambiguous("time_ns")


Since = Literal["boot", "run"] | Mark


class Boot(Enum):
    """`PRESENT` stands for "boot" in a check of what only the running boot can show."""

    PRESENT = "present"


@dataclass(frozen=True)
class Window:
    """The time from a boot, a --since, the run's start or a mark, up to now."""

    boot_ns: int
    """When the first boot in it began. For the run or a mark, when the present one did."""
    since_ns: int | None
    """None for the whole boot. Records made before the clock was set have stamps older than btime."""
    opens_with_the_run: bool = False
    catch_up: object = None
    """For a mark: its place in the log, where order counts and the clock does not."""
    set_back_ns: int = 0
    """How far the clock has been set back since the window opened."""
    step: str = ""
    """The name of the table just before which it opens."""
    earlier_boots: int = 0
    """For a boot or a --since: how many boots before the present one it covers."""
    first_property_state: int | None = None
    """For the run or a mark: its place in the history of properties."""

    def holds(self, time_ns: int) -> bool:
        """Return whether a record of this boot with this stamp is in the window."""
        return self.since_ns is None or time_ns >= self.since_ns - self.set_back_ns

    def holds_stored(self, time_ns: int) -> bool:
        """Return whether something that outlives a reboot, such as a file, was made in the window."""
        return time_ns >= self.stored_from_ns

    @property
    def stored_from_ns(self) -> int:
        """The earliest stamp that `holds_stored` takes."""
        return self.since_ns - self.set_back_ns if self.since_ns else self.boot_ns

    @property
    def start(self) -> DeviceTime:
        """The time that `str` gives."""
        if self.since_ns is None:
            return DeviceTime.at(self.boot_ns, "boot")
        return DeviceTime.at(self.since_ns, "window")

    def __str__(self) -> str:
        if self.since_ns is None:
            return f"since boot (btime {format_epoch(self.boot_ns)})"
        return f"since {format_epoch(self.since_ns)}" + (f" (before {self.step})" if self.step else "")


def run_answers(probe: Probe) -> Probe:
    """Return a probe for the same check that reuses the answers of the run's first look."""
    return replace(probe, shared=probe.session.answers.first)


def window(probe: Probe, since: Since | Boot = Boot.PRESENT) -> Window:
    """Return the window that `since` stands for.

    "boot" follows --since, where that is later, and reaches back across adbgate's own reboots.
    """
    if not isinstance(since, Mark | Boot) and since not in ("boot", "run"):
        raise ValueError(f'since takes "boot", "run" or what device.mark() gave, not {since!r}')
    boot_ns, timeline = probe.ask(BOOT_TIME), probe.session.timeline
    if isinstance(since, Mark):
        if since._session is not probe.session:
            raise ValueError("this mark was made on another device")
        return Window(
            boot_ns,
            since.time_ns,
            catch_up=since._catch_up,
            set_back_ns=_set_back(since._boot_ns, boot_ns),
            step=since._step,
            first_property_state=since._property_state,
        )
    earlier = timeline.own_reboots if since == "boot" else 0
    is_now = probe.options.since == SINCE_NOW
    if since == "run" or (is_now and timeline.reboots == earlier):
        first = run_answers(probe)
        now_ns, set_back_ns = first.ask(NOW), _set_back(first.ask(BOOT_TIME), boot_ns)
        return Window(
            boot_ns, now_ns, opens_with_the_run=True, set_back_ns=set_back_ns, first_property_state=0
        )
    # An earlier release read no tombstone or DropBox entry of an earlier boot.
    if earlier and not probe.session.transport.replays_earlier_release:
        boot_ns = min(boot_ns, replace(probe, shared=probe.session.answers.of_the_boot).ask(BOOT_TIME))
    since_ns = 0 if is_now else parse_epoch(probe.options.since or "0")
    return Window(boot_ns, since_ns if since_ns > boot_ns else None, earlier_boots=earlier)


def property_states(probe: Probe, period: Window) -> list[dict[str, str]]:
    """Return the states that the log levels and init's crash flag are known to have had in the window."""
    history, first = probe.session.properties, period.first_property_state
    return history.states[history.boots[-1 - period.earlier_boots] if first is None else first :]


def _set_back(old_boot_ns: int, boot_ns: int) -> int:
    """Return how far the clock has been set back between two readings of btime.

    btime moves with the clock. Being rounded, it also flickers by a second.
    """
    return old_boot_ns - boot_ns + SECOND if old_boot_ns - boot_ns > SECOND else 0


def not_begun(probe: Probe, period: Window) -> str:
    """Return why nothing can be in the window yet, or ""."""
    since_ns = period.since_ns
    if since_ns is None or period.opens_with_the_run or period.catch_up:
        return ""
    now = probe.ask(NOW)
    if since_ns <= now:
        return ""
    probe.evidence.times += [period.start, DeviceTime.at(now, "window")]
    return (
        f"--since {format_epoch(since_ns)} is ahead of the device's clock ({format_epoch(now)});"
        " take it from `adb shell date +%s.%N`, or pass --since=now"
    )
