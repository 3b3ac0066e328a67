"""The values that a suite can set, and that adbgate can put back: how each is read and written."""

import re
import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from adbgate._util.nearest import similar_names
from adbgate._util.text import quote
from adbgate.android import properties, settings
from adbgate.android.flags import FLAGS, Flag, flag
from adbgate.android.root import root_advice
from adbgate.model.errors import ActionFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, tell

LONGEST_PROPERTY = 91
_REQUESTS = ("ctl.", "sys.powerctl")


class StoredValue(ABC):
    """One place on the device. None stands for unset."""

    action: ClassVar[str]

    @abstractmethod
    def read(self, probe: Probe) -> str | None: ...

    @abstractmethod
    def command(self, value: str | None) -> list[str]:
        """The words that write it."""

    def check(self, value: str | None, *, keep: bool) -> None:
        """Raises ValueError for a value that could not be set, confirmed or put back."""
        if value is not None and not (isinstance(value, str) and "\0" not in value):
            raise ValueError(f'a value is text, such as "1" or "true", and {value!r} is not')
        Query(shlex.join(self.command(value)), str)

    def write(self, probe: Probe, value: str | None) -> bool:
        """Reads it back, since these commands can fail with status 0. True when it takes a reboot."""
        answer = probe.ask(tell(*self.command(value)))
        if (seen := self.read(probe)) != value:
            raise _not_taken(probe, f"it reads back {in_words(seen)}", answer)
        return False

    def put_back(self, probe: Probe, old: str | None) -> bool:
        return self.read(probe) != old and self.write(probe, old)


def in_words(value: str | None) -> str:
    return "unset" if value is None else quote(value)


def _not_taken(probe: Probe, seen: str, answer: Answer) -> ActionFailed:
    with probe.aside():
        advice = root_advice(probe)
    return ActionFailed(f"{seen}, after {answer.complaint()}{advice}")


@dataclass(frozen=True)
class PropertyValue(StoredValue):
    """Android cannot delete a property. An empty one is unset to every reader."""

    action = "set_property"
    name: str

    def __str__(self) -> str:
        return self.name

    def read(self, probe: Probe) -> str | None:
        return properties.visible_property(probe, self.name) or None

    def command(self, value: str | None) -> list[str]:
        return ["setprop", self.name, value or ""]

    def check(self, value: str | None, *, keep: bool) -> None:
        if not re.fullmatch(properties.NAME, self.name):
            raise ValueError(f"not a property name: {self.name!r}")
        super().check(value, keep=keep)
        if self.name.startswith(_REQUESTS):
            raise ValueError(f"{self.name} is a request to init: use start_service, stop_service or reboot")
        if self.name.startswith("ro."):
            if not keep:
                raise ValueError(f"{self.name} can be set only once, so it cannot be put back: set keep")
        elif len((value or "").encode()) > LONGEST_PROPERTY:
            raise ValueError(f"a property's value may have at most {LONGEST_PROPERTY} bytes")


class _ProviderValue(StoredValue):
    def check(self, value: str | None, *, keep: bool) -> None:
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

    def read(self, probe: Probe) -> str | None:
        return probe.ask(settings.setting_query(self.namespace, self.name, self.user))

    def command(self, value: str | None) -> list[str]:
        verb, values = ("delete", []) if value is None else ("put", [value])
        return ["settings", verb, *settings.whose(self.user), self.namespace, self.name, *values]

    def check(self, value: str | None, *, keep: bool) -> None:
        if self.namespace not in settings.NAMESPACES:
            raise ValueError(f"not one of {', '.join(settings.NAMESPACES)}: {self.namespace!r}")
        settings.setting_query(self.namespace, self.name, self.user)
        super().check(value, keep=keep)


@dataclass(frozen=True)
class DeviceConfigValue(_ProviderValue):
    action = "set_device_config"
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace} {self.name}"

    def read(self, probe: Probe) -> str | None:
        return probe.ask(settings.device_config_query(self.namespace, self.name))

    def command(self, value: str | None) -> list[str]:
        verb, values = ("delete", []) if value is None else ("put", [value])
        return ["device_config", verb, self.namespace, self.name, *values]

    def check(self, value: str | None, *, keep: bool) -> None:
        settings.device_config_query(self.namespace, self.name)
        super().check(value, keep=keep)


@dataclass(frozen=True)
class FlagValue(StoredValue):
    """Its value is `enabled` or `disabled`: the one that it has from the next boot on."""

    action = "set_flag"
    name: str
    was_overridden: bool = False

    def __str__(self) -> str:
        return self.name

    def read(self, probe: Probe) -> str:
        row = self.row(probe)
        return flag_state(row.enabled if row.staged is None else row.staged)

    def row(self, probe: Probe) -> Flag:
        if not (row := flag(probe, self.name)).exists:
            similar = similar_names(self.name, probe.ask(FLAGS))
            raise ActionFailed("; ".join(["the build has no such flag", *similar]))
        return row

    def command(self, value: str | None) -> list[str]:
        return ["aflags", {"enabled": "enable", "disabled": "disable", None: "unset"}[value], self.name]

    def check(self, value: str | None, *, keep: bool) -> None:
        if not re.fullmatch(r"\w[\w.]*\.\w+", self.name, re.ASCII):
            raise ValueError(f"not a flag's PACKAGE.NAME: {self.name!r}")

    def write(self, probe: Probe, value: str | None) -> bool:
        if self.read(probe) != value:
            if self.row(probe).read_only:
                raise ActionFailed("it is read-only in this build's release configuration")
            answer = self._tell(probe, value)
            if (seen := self.read(probe)) != value:
                raise _not_taken(probe, f"it reads back {seen}", answer)
        return flag_state(self.row(probe).enabled) != value

    def put_back(self, probe: Probe, old: str | None) -> bool:
        # An aflags that has no `unset` is left with an override of the old value.
        if not self.was_overridden and self.read(probe) != old:
            self._tell(probe, None)
        return self.write(probe, old)

    def _tell(self, probe: Probe, value: str | None) -> Answer:
        """The first releases of aflags refuse --immediate."""
        answer = probe.ask(tell(*self.command(value), "--immediate"))
        return probe.ask(tell(*self.command(value))) if "--immediate" in answer.stderr else answer


def flag_state(enabled: bool | None) -> str:
    return "enabled" if enabled else "disabled"


BY_ACTION: dict[str, type[StoredValue]] = {
    kind.action: kind for kind in (PropertyValue, SettingValue, DeviceConfigValue, FlagValue)
}
