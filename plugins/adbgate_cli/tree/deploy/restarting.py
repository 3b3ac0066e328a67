"""Deploys a full image: stops and starts one Cuttlefish group, with the launch flags that cvd forgets."""

import json
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.text import decode
from adbgate._util.writing import replace_files
from adbgate.adb.address import Server, Target
from adbgate.adb.identity import Identity
from adbgate.android.clock import BOOT_TIME
from adbgate.android.properties import PROPERTIES
from adbgate.lab.cuttlefish import assembly_folders, group_state
from adbgate.model.errors import ActionFailed, QueryFailed
from adbgate.model.record import RunOptions
from adbgate.timestamps import format_epoch
from adbgate_cli.tree.deploy.product import built_product
from adbgate_cli.tree.deploy.steps import (
    await_boot,
    begin_changes,
    confirm_files,
    device_at,
    read_baseline,
    step,
)
from adbgate_cli.tree.image import prove_image
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.recipe import load_recipe
from adbgate_cli.tree.records import IMAGE_PROVEN, Build

CVD_TIMEOUT = 1800

_RECEIVED = re.compile(r"received flags: ?(.*)")
_SET_BY_CVD = re.compile(r"--(daemon|instance_nums|num_instances|base_instance_num)=.*")


class ImageDeployment:
    def __init__(
        self,
        feature: Feature,
        build: Build,
        group: str,
        server: Server,
        options: RunOptions,
        flags: str | None,
    ) -> None:
        if not build.full:
            raise Refused(
                "--full needs a full image, and the last build made none: run `adbgate feature build --full`"
            )
        self._feature, self._build, self._options = feature, build, options
        self._group, self._server, self._log = group, server, feature.state / "cvd.log"
        self.product = built_product(feature, build, load_recipe(feature, full=True))
        self.targets, self._active = group_state(group, server)
        self._flags = _launch_flags(feature.root, group, flags)
        if self._flags is None:
            why = f"the flags that {group} was launched with are not known, so it starts with cvd's defaults"
            say(f"adbgate: warning: {why}; give them once with --cvd-flags='...'", to=sys.stderr)

    def plan(self) -> list[str]:
        verbs = ["stop", "start"] if self._active else ["start"]
        return [
            *(f"note the baseline of {target.name}" for target in self.targets if not target.missing),
            *(f"run {shlex.join(self._command(verb))}" for verb in verbs),
            *(f"wait for a new boot of {target.name}" for target in self.targets),
            *(f"confirm {there} on each" for there in self._build.on_device),
            f"compare the image's {len(self._build.image_files)} newest files on each",
        ]

    def run(self) -> dict[str, dict[str, str]]:
        """Deploy, and return `Deployment.devices`. Raise ActionFailed at the first step that fails.

        Raise Refused, before any change, if an instance answers and does not take the build.
        """
        before, serial_numbers = {}, {}
        stop = shlex.join(self._command("stop"))
        advice = f". If the group is to change its product, run `{stop}` first"
        for target in self.targets:
            # An instance that does not answer is the usual reason for a full image.
            with suppress(QueryFailed):
                device = device_at(target, self._options)
                before[target.name] = read_baseline(device)
                who = device.probe.session.transport.identify(self._options.query_timeout)
                serial_numbers[target.name] = who.serial_number
                say(f"ok    baseline of {target.name}")
                self.product.require(device.probe, target.name, advice)
        begin_changes(self._feature, self._build)
        self._log.write_bytes(b"")
        if self._flags is not None:
            _remember(self._feature.root, self._group, self._flags)
        if self._active:
            with step(f"stop {self._group}"):
                if self._cvd("stop")[1]:
                    raise ActionFailed("`cvd fleet` still lists an active instance")
        say(f"      starting {self._group}; cvd's output goes to {self._log}")
        with step(f"start {self._group}"):
            started, _ = self._cvd("start")
            down = [f"{target.name}: {target.missing}" for target in started if target.missing]
            if down:
                raise ActionFailed("; ".join(down))
        return {
            one.name: self._confirm(one, serial_numbers.get(one.name), *before.get(one.name, ("", "")))
            for one in started
        }

    def _confirm(
        self, target: Target, serial_number: str | None, baseline: str, old_boot: str
    ) -> dict[str, str]:
        device = device_at(target, self._options)
        # The new image may be of any build, so only its serial number identifies the instance.
        device.probe.session.transport.remember(Identity(serial_number=serial_number))
        with step(f"new boot of {target.name}"):
            boot_id = await_boot(device, old_boot, anew=not serial_number)
            baseline = baseline or format_epoch(device.probe.ask(BOOT_TIME))
        if self.product:
            # A group that was stopped or did not answer could not be asked before.
            with step(f"product of {target.name}"):
                why = self.product.mismatch(device.probe.ask(PROPERTIES).values)
                if why:
                    raise ActionFailed(f"the group booted another image: {why}")
        confirm_files(device, self._build, f" on {target.name}")
        with step(f"compare the image on {target.name}"):
            image = prove_image(device.probe, self._build)
        if image != IMAGE_PROVEN:
            say(f"Warning: {target.name} may have booted an older image, so it cannot pass: {image}")
        return {"baseline": baseline, "pushed_boot_id": old_boot, "boot_id": boot_id, "image": image}

    def _command(self, verb: str) -> list[str]:
        return ["cvd", f"--group_name={self._group}", verb, *(self._flags or [] if verb == "start" else [])]

    def _cvd(self, verb: str) -> tuple[tuple[Target, ...], bool]:
        """Run `cvd stop` or `cvd start`, and return the group's state afterwards."""
        command = self._command(verb)
        try:
            # Not a pipe: the instances outlive cvd, and would hold it open.
            with self._log.open("ab") as log:
                status = subprocess.call(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=CVD_TIMEOUT
                )
            if status:
                said = " ".join(decode(self._log.read_bytes()[-300:]).split())
                raise ActionFailed(f'cvd exited {status} and said "{said}"; see {self._log}')
            return group_state(self._group, self._server)
        except (subprocess.TimeoutExpired, Refused) as error:
            raise ActionFailed(str(error)) from None


def _launch_flags(root: Path, group: str, given: str | None) -> list[str] | None:
    """Return the given flags, or else those that cvd logged, or else those last used, or else None."""
    if given is not None:
        try:
            return shlex.split(given)
        except ValueError as error:
            raise Refused(f"--cvd-flags: {error}") from None
    logged = next((flags for flags in map(_logged, assembly_folders(group)) if flags is not None), None)
    return _remembered(root).get(group) if logged is None else logged


def _remember(root: Path, group: str, flags: list[str]) -> None:
    text = json.dumps(_remembered(root) | {group: flags}, indent=1)
    replace_files(root / ".adbgate", {"cvd-flags.json": text})


def _remembered(root: Path) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, AttributeError, TypeError):
        stored = json.loads((root / ".adbgate/cvd-flags.json").read_bytes())
        return {group: list(map(str, flags)) for group, flags in stored.items()}
    return {}


def _logged(assembly: Path) -> list[str] | None:
    """Return the flags in assemble_cvd's log: those not at their default, unquoted, as --name=value."""
    with suppress(OSError), (assembly / "assemble_cvd.log").open(encoding="utf-8", errors="replace") as lines:
        for received in filter(None, map(_RECEIVED.search, lines)):
            flags = re.split(r" (?=--\w+=)", received[1].strip())
            return [flag for flag in flags if flag and not _SET_BY_CVD.fullmatch(flag)]
    return None
