"""Root, remount, push and reboot, on one device."""

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate.adb.address import Target
from adbgate.android.clock import BOOT_ID
from adbgate.android.remount import remount
from adbgate.android.root import set_root
from adbgate.android.transfers import push
from adbgate.model.record import RunOptions
from adbgate_cli.tree.deploy.attributes import attributes_of, confirm_attributes, described, give_attributes
from adbgate_cli.tree.deploy.steps import await_boot, confirm_files, device_at, read_baseline, step
from adbgate_cli.tree.image import ROOT_TIMEOUT
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.recipe import load_recipe
from adbgate_cli.tree.records import Build, Deployment

STALE_CACHES = (
    "Stale ART caches can stop a boot after a push. A full image replaces them: "
    "run `adbgate feature build --full`, then `adbgate feature deploy --full --cvd-group=GROUP`"
)


class PushDeployment:
    """Deploys a build by pushing its artifacts to one device."""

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
        self._artifacts = {each.device_path: each for each in load_recipe(feature, build.full).artifact}
        self._device = device_at(target, options)
        self._timeout = max(options.wait, options.query_timeout)

    def plan(self) -> list[str]:
        """Return the steps in words, for --dry-run."""
        return [
            f"note the baseline of {self.targets[0].name}",
            "root",
            "remount (if it asks for a reboot: reboot, root and remount again)",
            *(f"push {path} to {there}" for there, path in self._files.items()),
            "reboot",
            *(f"confirm {there}" for there in self._files),
        ]

    def run(self) -> dict[str, dict[str, str]]:
        """Deploy, and return `Deployment.devices`. Raise ActionFailed at the first step that fails."""
        name = self.targets[0].name
        with step(f"baseline of {name}"):
            baseline, _ = read_baseline(self._device)
        Deployment.withdraw(self._feature)
        if not self._make_writable(first=True):
            with step("reboot, which the first remount needs"):
                self._reboot()
            self._make_writable(first=False)
        probe, wanted = self._device.probe, {}
        for there, sha256 in self._build.on_device.items():
            with step(f"push {there}"):
                replaced = attributes_of(probe, there)
                push(probe, self._files[there], there, sha256=sha256)
                wanted[there] = give_attributes(
                    probe, there, self._files[there], replaced, self._artifacts.get(there)
                )
            say(f"      {there} has {described(wanted[there])}")
        with step("reboot"):
            pushed_in, boot_id = self._reboot(STALE_CACHES)
        confirm_files(self._device, self._build)
        for there, attributes in wanted.items():
            with step(f"confirm the owner, mode and label of {there}"):
                confirm_attributes(probe, there, attributes)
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
