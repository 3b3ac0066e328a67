"""A full image: stops and starts one Cuttlefish group."""

import json
import shlex
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.text import decode
from adbgate.adb.address import Server, Target
from adbgate.android.clock import BOOT_TIME
from adbgate.lab.cuttlefish import parse_fleet, read_fleet
from adbgate.model.errors import QueryFailed
from adbgate.model.record import RunOptions
from adbgate.timestamps import format_epoch
from adbgate_cli.tree.deploy.device import Artifact, Device
from adbgate_cli.tree.deploy.steps import Say, StepFailed, step

CVD_PATIENCE = 1800
_AT_REST = ("Stopped", "Boot Failed", "Prepare Failed", "Cancelled")


class Restart:
    def __init__(
        self, group: str, server: Server, artifacts: Sequence[Artifact], options: RunOptions, log: Path
    ) -> None:
        self._group, self._server, self._artifacts = group, server, artifacts
        self._options, self._log = options, log
        self.targets, self._active = self._look()

    def plan(self) -> list[str]:
        return [
            *(f"note the baseline of {target.name}" for target in self.targets if not target.missing),
            *("run " + shlex.join(self._command(verb)) for verb in ("stop", "start")[not self._active :]),
            *(f"wait for a new boot of {target.name}" for target in self.targets),
            *(f"confirm {artifact.device_path} on each" for artifact in self._artifacts),
        ]

    def run(self, say: Say, before_changes: Callable[[], None]) -> dict[str, dict[str, str]]:
        before = {}
        for target in self.targets:
            # An instance that does not answer is the usual reason for a full image.
            with suppress(QueryFailed):
                before[target.name] = Device(target, self._options, say).note_baseline()
                say(f"ok    baseline of {target.name}")
        before_changes()
        self._log.write_bytes(b"")
        if self._active:
            with step(say, f"stop {self._group}"):
                if self._cvd("stop")[1]:
                    raise StepFailed("`cvd fleet` still lists an active instance")
        say(f"      starting {self._group}; cvd's output goes to {self._log}")
        with step(say, f"start {self._group}"):
            started, _ = self._cvd("start")
            if down := [f"{target.name}: {target.missing}" for target in started if target.missing]:
                raise StepFailed("; ".join(down))
        return {
            target.name: self._confirm(target, say, *before.get(target.name, ("", ""))) for target in started
        }

    def _confirm(self, target: Target, say: Say, baseline: str, old_boot: str) -> dict[str, str]:
        device = Device(target, self._options, say)
        with step(say, f"new boot of {target.name}"):
            boot_id = device.await_boot(old_boot)
            baseline = baseline or format_epoch(device.probe.ask(BOOT_TIME))
        for artifact in self._artifacts:
            with step(say, f"confirm {artifact.device_path} on {target.name}"):
                device.confirm(artifact)
        return {"baseline": baseline, "pushed_boot_id": old_boot, "boot_id": boot_id}

    def _look(self) -> tuple[tuple[Target, ...], bool]:
        """The group's instances, and whether any is active."""
        listing = read_fleet()
        targets = parse_fleet(listing, self._group, self._server)
        groups = {entry["group_name"]: entry["instances"] for entry in json.loads(listing)["groups"]}
        return targets, any(instance["status"] not in _AT_REST for instance in groups[self._group])

    def _command(self, verb: str) -> list[str]:
        return ["cvd", f"--group_name={self._group}", verb]

    def _cvd(self, verb: str) -> tuple[tuple[Target, ...], bool]:
        try:
            # Not a pipe: the instances outlive cvd, and would hold it open.
            with self._log.open("ab") as log:
                status = subprocess.call(
                    self._command(verb),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=CVD_PATIENCE,
                )
            if status:
                said = " ".join(decode(self._log.read_bytes()[-300:]).split())
                raise StepFailed(f'cvd exited {status} and said "{said}"; see {self._log}')
            return self._look()
        except (subprocess.TimeoutExpired, Refused) as error:
            raise StepFailed(str(error)) from None
