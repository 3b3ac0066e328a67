"""Deploys to one device: root, remount, push and reboot.

Outside /data, adbd takes a pushed file's owner, mode and label from the tables of the running image, which
know nothing of a new file. Elsewhere it copies the owner's bits to everyone, so 0644 arrives as 0666.
"""

import stat
from pathlib import Path

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate.adb.address import Target
from adbgate.android.clock import BOOT_ID
from adbgate.android.files import file
from adbgate.android.remount import remount
from adbgate.android.root import set_root
from adbgate.android.transfers import push
from adbgate.model.errors import ActionFailed
from adbgate.model.record import RunOptions
from adbgate.session.probe import Probe
from adbgate.session.query import tell
from adbgate_cli.tree.deploy.product import built_product
from adbgate_cli.tree.deploy.steps import (
    await_boot,
    begin_changes,
    confirm_files,
    device_at,
    read_baseline,
    step,
)
from adbgate_cli.tree.image import ROOT_TIMEOUT
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.recipe import Artifact, load_recipe
from adbgate_cli.tree.records import Build

STALE_CACHES = (
    "Stale ART caches can stop a boot after a push. A full image replaces them: "
    "run `adbgate feature build --full`, then `adbgate feature deploy --full --cvd-group=GROUP`"
)

Attributes = dict[str, str]

# In this order, since a change of owner clears the set-user-id bit.
_PROGRAMS = {"owner": "chown", "group": "chgrp", "mode": "chmod", "label": "chcon"}


class PushDeployment:
    def __init__(self, feature: Feature, build: Build, target: Target, options: RunOptions) -> None:
        # Pushing the rest would leave a part of the build off the device, with nothing to show it later.
        images = [path for path in build.artifacts if path not in build.device_paths]
        if images or not build.device_paths:
            first = "" if build.full else "`adbgate feature build --full`, then "
            raise Refused(
                f"{', '.join(images) or 'the build'} has no device_path, so it cannot be pushed: "
                f"run {first}`adbgate feature deploy --full --cvd-group=GROUP`"
            )
        self.targets = (target,)
        self._feature, self._build, self._options = feature, build, options
        self._files = {there: build.file(feature, path) for path, there in build.device_paths.items()}
        recipe = load_recipe(feature, build.full)
        self._artifacts = {each.device_path: each for each in recipe.artifact}
        self.product = built_product(feature, build, recipe)
        self._device = device_at(target, options)
        self._timeout = max(options.wait, options.query_timeout)

    def plan(self) -> list[str]:
        return [
            f"note the baseline of {self.targets[0].name}",
            "root",
            "remount (if it asks for a reboot: reboot, root and remount again)",
            *(f"push {path} to {there}" for there, path in self._files.items()),
            "reboot",
            *(f"confirm {there}" for there in [*self._files, *self._build.kept]),
        ]

    def run(self) -> dict[str, dict[str, str]]:
        """Deploy, and return `Deployment.devices`. Raise ActionFailed at the first step that fails.

        Raise Refused, before any change, if the device does not take the build.
        """
        name = self.targets[0].name
        with step(f"baseline of {name}"):
            baseline, _ = read_baseline(self._device)
        if self.product:
            with step(f"product of {name}"):
                self.product.require(self._device.probe, name)
        begin_changes(self._feature, self._build)
        if not self._make_writable(first=True):
            with step("reboot, which the first remount needs"):
                self._reboot()
            self._make_writable(first=False)
        probe, wanted = self._device.probe, {}
        for there, sha256 in self._build.on_device.items():
            with step(f"push {there}"):
                replaced = _attributes_of(probe, there)
                push(probe, self._files[there], there, sha256=sha256)
                wanted[there] = _give_attributes(
                    probe, there, self._files[there], replaced, self._artifacts.get(there)
                )
            described = ", ".join(f"{key} {value}" for key, value in wanted[there].items())
            say(f"      {there} has {described}")
        with step("reboot"):
            pushed_in, boot_id = self._reboot(STALE_CACHES)
        confirm_files(self._device, self._build)
        for there, attributes in wanted.items():
            with step(f"confirm the owner, mode and label of {there}"):
                _confirm_attributes(probe, there, attributes)
        return {name: {"baseline": baseline, "pushed_boot_id": pushed_in, "boot_id": boot_id}}

    def _make_writable(self, *, first: bool) -> bool:
        """Take root and remount. Return False if the `first` remount asks for a reboot."""
        # A file's own folder may not exist yet, so its partition is what is tested.
        partitions = sorted({"/" + there.lstrip("/").split("/")[0] for there in self._files})
        with step("root"):
            set_root(self._device.probe, True, min(self._options.wait, ROOT_TIMEOUT))
        with step("remount"):
            return remount(self._device.probe, partitions, self._timeout, may_ask_for_reboot=first)

    def _reboot(self, advice: str = "") -> tuple[str, str]:
        """Reboot, and return the boot ids before and after."""
        old = self._device.probe.ask(BOOT_ID)
        self._device.probe.session.transport.reboot(self._options.query_timeout)
        return old, await_boot(self._device, old, advice)


def _attributes_of(probe: Probe, path: str) -> Attributes:
    """Return a device file's owner, group, mode and label; nothing if there is no such file."""
    found = file(probe, path)
    if not found.regular:
        return {}
    label = {"label": str(found.label)} if found.labelled else {}
    return {"owner": str(found.owner), "group": str(found.group), "mode": str(found.mode)} | label


def _give_attributes(
    probe: Probe, path: str, local: Path, replaced: Attributes, artifact: Artifact | None
) -> Attributes:
    """Set and return a pushed file's attributes: build.toml's, else the replaced file's, else adbd's."""
    arrived = _attributes_of(probe, path)
    wanted = arrived | replaced
    if int(wanted["mode"], 8) & stat.S_IWOTH:
        wanted["mode"] = "0755" if local.stat().st_mode & stat.S_IXUSR else "0644"
    wanted |= artifact.model_dump(include=set(_PROGRAMS), exclude_none=True) if artifact else {}
    wanted["mode"] = wanted["mode"].zfill(4)
    # Only what differs is set, because chown would drop the capabilities that adbd gave the file.
    for key, program in _PROGRAMS.items():
        if key in wanted and wanted[key] != arrived.get(key):
            probe.ask(tell(program, wanted[key], path))
    _confirm_attributes(probe, path, wanted)
    return wanted


def _confirm_attributes(probe: Probe, path: str, wanted: Attributes) -> None:
    found, seen = file(probe, path), _attributes_of(probe, path)
    numbers = {"owner": str(found.uid), "group": str(found.gid)}
    for key, value in wanted.items():
        if value not in (seen.get(key), numbers.get(key)):
            advice = (
                "; the device's policy may lack that type, so deploy a full image" if key == "label" else ""
            )
            raise ActionFailed(f"its {key} is {seen.get(key, 'not shown')}, not {value}{advice}")
