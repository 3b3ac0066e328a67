"""Reads and writes the values that a suite can set, and that adbgate can put back."""

import re
import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from adbgate._util.nearest import similar_names
from adbgate._util.text import quote
from adbgate.android import properties, settings
from adbgate.android.flags import FLAG_NAME, FLAGS, Flag, check_flag_name, enabled_or_disabled, flag
from adbgate.android.root import no_effect
from adbgate.model.errors import ActionFailed, Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, tell

LONGEST_PROPERTY = 91
OLD_VALUE = "OLD-VALUE"
REQUESTS = ("ctl.", "sys.powerctl")


class StoredValue(ABC):
    """One place on the device. None stands for unset.

    What the place held before is not the suite's to pass on, so no message and no evidence gives it.
    """

    action: ClassVar[str]
    name: str

    @property
    def key(self) -> str:
        """A text that names this place among all kinds of value."""
        return f"{self.action} {self}"

    @property
    def outlives_reboot(self) -> bool:
        """Whether a value that is set here is still there after a reboot."""
        return True

    @abstractmethod
    def query(self) -> Query[Any]:
        """Return the query that shows it."""

    @abstractmethod
    def command(self, value: str | None) -> list[str]:
        """Return the words that write it."""

    @abstractmethod
    def read(self, probe: Probe) -> str | None:
        """Return its exact value. A byte that is not UTF-8 comes as a lone surrogate."""

    def values_in_force(self, probe: Probe) -> set[str | None]:
        """Return what it has now, and what it will have after a reboot."""
        return {self.read(probe)}

    def check(self, value: str | None, *, keep: bool) -> None:
        """Raise ValueError for a value that could not be set, confirmed or put back."""
        if value is not None and not (isinstance(value, str) and "\0" not in value):
            raise ValueError(f'a value is text, such as "1" or "true", and {value!r} is not')
        if re.search(r"[\ud800-\udfff]", value or ""):
            raise ValueError("Android stores only UTF-8")
        Query(shlex.join(self.command(value)), str)

    def check_old(self, probe: Probe, old: str | None) -> None:
        """Raise ValueError unless `old`, which it has just read, can be written back exactly."""
        self.check(old, keep=False)

    def refuse_if_overruled(self, probe: Probe) -> None:  # noqa: B027
        """Raise Unobservable if the device keeps a second value for this place, which outranks a write."""

    def write(self, probe: Probe, value: str | None) -> bool:
        """Write it, and return whether it takes a reboot. These commands can fail with status 0."""
        self._confirm(probe, value, probe.ask(tell(*self.command(value))))
        return False

    def put_back(self, probe: Probe, old: str | None) -> bool:
        """Write the old value without showing it anywhere, and return whether that takes a reboot."""
        if self.read(probe) != old:
            shown = shlex.join(self.command(old and OLD_VALUE))
            query = replace(
                tell(*self.command(old)), private=True, shown=shown, to_repeat=self.query().command
            )
            answer = probe.ask(query)
            # The complaint is cut short later, when a part of the value could no longer be recognised.
            said = probe.session.masks.apply_to_bytes(answer.stderr_bytes)
            self._confirm(probe, old, Answer(b"", said, answer.exit_code))
        return False

    def traces_of(self, old: str | None) -> dict[str, str]:
        """Return the texts in which putting `old` back may be logged or refused, each with its stand-in."""
        return {shlex.join(self.command(old)): shlex.join(self.command(OLD_VALUE))} if old else {}

    def _confirm(self, probe: Probe, value: str | None, answer: Answer) -> None:
        """Raise ActionFailed unless the place now reads as `value`."""
        seen = self.read(probe)
        if seen != value:
            raise no_effect(probe, f"it reads back {'unset' if seen is None else 'another value'}", answer)


def in_words(value: str | None) -> str:
    return "unset" if value is None else quote(value)


def _read_exactly(probe: Probe, query: Query[Any]) -> str:
    """Ask with a parser that leaves line ends and bytes as they are."""

    def parse(answer: Answer) -> str:
        # The usual parser judges the status and stderr. It never sees the value, which it might quote.
        query.parse(replace(answer, stdout_bytes=b"\n"))
        if not answer.stdout_bytes.endswith(b"\n") or b"\0" in answer.stdout_bytes:
            raise Garbled("expected a whole line of text")
        return answer.stdout_bytes[:-1].decode(errors="surrogateescape")

    return probe.ask(Query(query.command, parse, query.exit_codes, private=True))


@dataclass(frozen=True)
class PropertyValue(StoredValue):
    """A system property. Android cannot delete one, but an empty one is unset to every reader."""

    action = "set_property"
    name: str

    def __str__(self) -> str:
        return self.name

    @property
    def outlives_reboot(self) -> bool:
        return self.name.startswith(("persist.", "next_boot."))

    def query(self) -> Query[str]:
        return properties.one_property(self.name)

    def read(self, probe: Probe) -> str | None:
        value = _read_exactly(probe, self.query())
        if not value:
            with probe.aside():
                properties.confirm_unset(probe, self.name)
        return value or None

    def traces_of(self, old: str | None) -> dict[str, str]:
        refusal = {f"'{self.name}' to '{old}'": f"'{self.name}' to '{OLD_VALUE}'"} if old else {}
        return super().traces_of(old) | refusal

    def command(self, value: str | None) -> list[str]:
        return ["setprop", self.name, value or ""]

    def check(self, value: str | None, *, keep: bool) -> None:
        properties.check_property_name(self.name)
        super().check(value, keep=keep)
        if self.name.startswith(REQUESTS):
            raise ValueError(f"{self.name} is a request to init: use start_service, stop_service or reboot")
        if self.name.startswith("ro."):
            if not keep:
                raise ValueError(f"{self.name} can be set only once, so it cannot be put back: set keep")
        elif len((value or "").encode()) > LONGEST_PROPERTY:
            raise ValueError(f"a property's value may have at most {LONGEST_PROPERTY} bytes")


class _ProviderValue(StoredValue):
    """A value of the settings provider, whose tools print `null` for an unset one."""

    def read(self, probe: Probe) -> str | None:
        value = _read_exactly(probe, self.query())
        return None if value == "null" else value

    def check_old(self, probe: Probe, old: str | None) -> None:
        self.check("null" if old is None and self._may_be_the_text_null(probe) else old, keep=False)

    @abstractmethod
    def _may_be_the_text_null(self, probe: Probe) -> bool: ...

    def check(self, value: str | None, *, keep: bool) -> None:
        self.query()  # It refuses a bad name.
        super().check(value, keep=keep)
        if value == "null":
            raise ValueError('"null" cannot be confirmed, as the device prints it for an unset value too')


@dataclass(frozen=True)
class SettingValue(_ProviderValue):
    action = "set_setting"
    namespace: str
    name: str
    user: int | None = None
    """A number before it is written: the current user may be another by the time it is put back."""

    def __str__(self) -> str:
        return f"{self.namespace} {self.name}" + (f" of user {self.user}" if self.user else "")

    def query(self) -> Query[str | None]:
        return settings.setting_query(self.namespace, self.name, self.user)

    def _may_be_the_text_null(self, probe: Probe) -> bool:
        return settings.is_the_text_null(probe, self.namespace, self.name, self.user)

    def command(self, value: str | None) -> list[str]:
        verb, values = ("delete", []) if value is None else ("put", [value])
        return ["settings", verb, *settings.whose(self.user), self.namespace, self.name, *values]


@dataclass(frozen=True)
class DeviceConfigValue(_ProviderValue):
    """A DeviceConfig value. Some builds file a write to an aconfig flag under `staged`, for the next boot."""

    action = "set_device_config"
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace} {self.name}"

    def query(self) -> Query[str | None]:
        return settings.device_config_query(self.namespace, self.name)

    def _may_be_the_text_null(self, probe: Probe) -> bool:
        return settings.lists_as_null(probe, self.name, "device_config", "list", self.namespace)

    def command(self, value: str | None) -> list[str]:
        verb, values = ("delete", []) if value is None else ("put", [value])
        return ["device_config", verb, self.namespace, self.name, *values]

    def values_in_force(self, probe: Probe) -> set[str | None]:
        return super().values_in_force(probe) | ({self._staged_value(probe)} - {None})

    def refuse_if_overruled(self, probe: Probe) -> None:
        override = DeviceConfigValue("device_config_overrides", f"{self.namespace}:{self.name}")
        if probe.can_ask(override.query()) and override.read(probe) is not None:
            remedy = shlex.join(["device_config", "clear_override", self.namespace, self.name])
            raise probe.cannot_see(f"was not done, as an override would hide the value; run `{remedy}`")
        if self._staged_value(probe) is not None:
            remedy = shlex.join(self._staged.command(None))
            raise probe.cannot_see(
                f"was not done, as a value is staged for the next boot; reboot, or run `{remedy}` as root"
            )

    def write(self, probe: Probe, value: str | None) -> bool:
        answer = probe.ask(tell(*self.command(value)))
        if self._staged_value(probe) is not None:
            self._staged.write(probe, None)
            if self.read(probe) != value:
                raise ActionFailed("it is an aconfig flag, which this build only stages: use set_flag")
        self._confirm(probe, value, answer)
        return False

    def put_back(self, probe: Probe, old: str | None) -> bool:
        """Put the old value back, and take away a staged one of ours. The old one may be staged in turn."""
        if self._staged_value(probe) not in (None, old):
            self._staged.write(probe, None)
        try:
            return super().put_back(probe, old)
        except ActionFailed:
            if old is None or self._staged_value(probe) != old:
                raise
            return True

    @property
    def _staged(self) -> "DeviceConfigValue":
        return DeviceConfigValue("staged", f"{self.namespace}*{self.name}")

    def _staged_value(self, probe: Probe) -> str | None:
        may_be_staged = re.fullmatch(FLAG_NAME, self.name) and probe.can_ask(self._staged.query())
        return self._staged.read(probe) if may_be_staged else None


@dataclass(frozen=True)
class FlagValue(StoredValue):
    """An aconfig flag. Its value is `enabled` or `disabled`: the one that it has from the next boot on."""

    action = "set_flag"
    name: str
    was_overridden: bool = False

    def __str__(self) -> str:
        return self.name

    def read(self, probe: Probe) -> str:
        row = self.row(probe)
        return enabled_or_disabled(row.enabled if row.staged is None else row.staged)

    def query(self) -> Query[Any]:
        return FLAGS

    def values_in_force(self, probe: Probe) -> set[str | None]:
        row = flag(probe, self.name)
        return {enabled_or_disabled(state) for state in (row.enabled, row.staged) if state is not None}

    def traces_of(self, old: str | None) -> dict[str, str]:
        return {}

    def row(self, probe: Probe) -> Flag:
        """Return the flag as aflags lists it. Raise ActionFailed when the build has no such flag."""
        row = flag(probe, self.name)
        if not row.exists:
            similar = similar_names(self.name, probe.ask(FLAGS))
            raise ActionFailed("; ".join(["the build has no such flag", *similar]))
        return row

    def command(self, value: str | None) -> list[str]:
        return ["aflags", {"enabled": "enable", "disabled": "disable", None: "unset"}[value], self.name]

    def check(self, value: str | None, *, keep: bool) -> None:
        check_flag_name(self.name)

    def write(self, probe: Probe, value: str | None) -> bool:
        """Override the flag, and return whether that takes a reboot."""
        has_run_otherwise = self._has_run_without(probe, value)
        return self._override(probe, value) or has_run_otherwise

    def put_back(self, probe: Probe, old: str | None) -> bool:
        """Remove the override if it is ours, and make sure that the old value is back."""
        has_run_otherwise = self._has_run_without(probe, old)
        # An aflags that has no `unset` is left with an override of the old value.
        if not self.was_overridden and self.read(probe) != old:
            self._send(probe, None)
        return self._override(probe, old) or has_run_otherwise

    def _has_run_without(self, probe: Probe, value: str | None) -> bool:
        """Return whether this boot has had another value. A process keeps the one that it read first.

        Ask before writing, since some releases' aflags show the new value at once.
        """
        if probe.session.transport.replays_earlier_release:
            return False
        return enabled_or_disabled(self.row(probe).enabled) != value

    def _override(self, probe: Probe, value: str | None) -> bool:
        """Give the flag this value from the next boot on, and return whether aflags shows it as staged."""
        if self.read(probe) != value:
            if self.row(probe).read_only:
                raise ActionFailed("it is read-only in this build's release configuration")
            answer = self._send(probe, value)
            seen = self.read(probe)
            if seen != value:
                raise no_effect(probe, f"it reads back {seen}", answer)
        return enabled_or_disabled(self.row(probe).enabled) != value

    def _send(self, probe: Probe, value: str | None) -> Answer:
        """Send the aflags command. An earlier release's recording has tried it with --immediate first."""
        if probe.session.transport.replays_earlier_release:
            answer = probe.ask(tell(*self.command(value), "--immediate"))
            if "--immediate" not in answer.stderr:
                return answer
        return probe.ask(tell(*self.command(value)))


BY_ACTION: dict[str, type[StoredValue]] = {
    kind.action: kind for kind in (PropertyValue, SettingValue, DeviceConfigValue, FlagValue)
}
