"""The stored values for which a write may wait for the next boot: DeviceConfig's, and aconfig flags."""

import re
import shlex
from dataclasses import dataclass
from typing import Any

from adbgate._util.nearest import similar_names
from adbgate.android import settings
from adbgate.android.flags import FLAG_NAME, FLAGS, Flag, check_flag_name, enabled_or_disabled, flag
from adbgate.android.root import no_effect
from adbgate.android.stored_values import ProviderValue, StoredValue
from adbgate.model.errors import ActionFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, tell


@dataclass(frozen=True)
class DeviceConfigValue(ProviderValue):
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
            with probe.expecting_refusal(False):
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
                if probe.expects_refusal:
                    raise probe.refused(f"set_flag {self.name}", "read-only")
                raise ActionFailed("it is read-only in this build's release configuration")
            answer = self._send(probe, value)
            seen = self.read(probe)
            if seen != value:
                self._stop_if_refused(probe, value, answer)
                raise no_effect(probe, f"it reads back {seen}", answer)
        return enabled_or_disabled(self.row(probe).enabled) != value

    def _send(self, probe: Probe, value: str | None) -> Answer:
        """Send the aflags command. An earlier release's recording has tried it with --immediate first."""
        if probe.session.transport.replays_earlier_release:
            answer = probe.ask(tell(*self.command(value), "--immediate"))
            if "--immediate" not in answer.stderr:
                return answer
        return probe.ask(tell(*self.command(value)))
