"""Root, remount, push and reboot, on one device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from adbgate.adb.address import Target
from adbgate.model.record import RunOptions
from adbgate_cli.tree.deploy.device import Artifact, Device
from adbgate_cli.tree.deploy.steps import Say, step

STALE_CACHES = (
    "Stale ART caches can stop a boot after a push. A full image replaces them: "
    "run `adbgate feature build --full`, then `adbgate feature deploy --full --cvd-group=GROUP`"
)


@dataclass(frozen=True)
class Push:
    target: Target
    artifacts: Sequence[Artifact]
    options: RunOptions

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target,)

    def plan(self) -> list[str]:
        return [
            f"note the baseline of {self.target.name}",
            "root",
            "remount (if it asks for a reboot: reboot, root and remount again)",
            *(f"push {artifact.path} to {artifact.device_path}" for artifact in self.artifacts),
            "reboot",
            *(f"confirm {artifact.device_path}" for artifact in self.artifacts),
        ]

    def run(self, say: Say, before_changes: Callable[[], None]) -> dict[str, dict[str, str]]:
        device = Device(self.target, self.options, say)
        with step(say, f"baseline of {self.target.name}"):
            baseline, _ = device.note_baseline()
        before_changes()
        if not self._unlock(device, say, first=True):
            with step(say, "reboot, which the first remount needs"):
                device.reboot()
            self._unlock(device, say, first=False)
        for artifact in self.artifacts:
            with step(say, f"push {artifact.device_path}"):
                device.push(artifact)
        with step(say, "reboot"):
            pushed_in, boot_id = device.reboot(STALE_CACHES)
        for artifact in self.artifacts:
            with step(say, f"confirm {artifact.device_path}"):
                device.confirm(artifact)
        return {self.target.name: {"baseline": baseline, "pushed_boot_id": pushed_in, "boot_id": boot_id}}

    def _unlock(self, device: Device, say: Say, *, first: bool) -> bool:
        with step(say, "root"):
            device.become_root()
        with step(say, "remount"):
            return device.remount(self.artifacts, may_ask_for_reboot=first)
