"""What must hold before a deployment, and the record that it leaves."""

from contextlib import ExitStack
from datetime import UTC, datetime

from adbgate._util.refusal import Refused
from adbgate.adb.address import Server, Target
from adbgate.model.record import RunOptions
from adbgate_cli.tree.deploy.device import Artifact
from adbgate_cli.tree.deploy.locking import lock
from adbgate_cli.tree.deploy.pushing import Push
from adbgate_cli.tree.deploy.restarting import Restart
from adbgate_cli.tree.deploy.steps import Say
from adbgate_cli.tree.freshness import current_build
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Build, Deployment
from adbgate_cli.tree.repos import require_all_ok


def deployable_build(feature: Feature) -> Build:
    require_all_ok(feature, f"the repositories of {feature.name} are not in order:")
    return current_build(feature)


def by_push(feature: Feature, build: Build, target: Target, options: RunOptions) -> Push:
    # Pushing the rest would leave a part of the build off the device, with nothing to show it later.
    images = [path for path in build.artifacts if path not in build.device_paths]
    if images or not build.device_paths:
        first = "" if build.full else "`adbgate feature build --full`, then "
        raise Refused(
            f"{', '.join(images) or 'the build'} has no device_path, so it cannot be pushed: "
            f"run {first}`adbgate feature deploy --full --cvd-group=GROUP`"
        )
    return Push(target, _artifacts(feature, build), options)


def by_restart(feature: Feature, build: Build, group: str, server: Server, options: RunOptions) -> Restart:
    if not build.full:
        raise Refused(
            "--full needs a full image, and the last build made none: run `adbgate feature build --full`"
        )
    return Restart(group, server, _artifacts(feature, build), options, feature.state / "cvd.log")


def deploy(feature: Feature, build: Build, way: Push | Restart, say: Say) -> None:
    """Raises Refused before any device is asked, or StepFailed."""
    with ExitStack() as held:
        # cvd can list two instances that are down under one port.
        for target in {target.serial: target for target in way.targets}.values():
            lock(target, held)
        devices = way.run(say, lambda: Deployment.withdraw(feature))
        now = datetime.now(UTC).isoformat(timespec="seconds")
        Deployment(build_id=build.id, finished_at=now, devices=devices).save(feature)


def _artifacts(feature: Feature, build: Build) -> list[Artifact]:
    return [
        Artifact(feature.root / path, build.device_paths[path], digest)
        for path, digest in build.artifacts.items()
        if path in build.device_paths
    ]
