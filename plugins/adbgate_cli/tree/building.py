"""Builds a feature, and records it only when every proof holds."""

import hashlib
import os
import signal
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.stored import sha256_of
from adbgate_cli.tree.build_log import first_error, prune_logs
from adbgate_cli.tree.build_shell import BuildExit, run_shell
from adbgate_cli.tree.changed_files import content_now, repositories_changed
from adbgate_cli.tree.freshness import config_digest
from adbgate_cli.tree.image import image_files
from adbgate_cli.tree.landing import Output, reference_of, with_landing
from adbgate_cli.tree.layout import BUILD_LOCK, Feature, artifact_file
from adbgate_cli.tree.learning import note_failures, note_success
from adbgate_cli.tree.recipe import Recipe, load_recipe
from adbgate_cli.tree.recipe_draft import keep_a_copy
from adbgate_cli.tree.records import Build, Content, Deployment, Verified, timestamp
from adbgate_cli.tree.repos import check_repos, require_all_ok
from adbgate_cli.tree.sources import sources_of, write_times
from adbgate_cli.tree.unlisted import changed_since_the_build, look_at_unlisted

BANNER = "#### build completed successfully"
FAILURE_BANNER = "#### failed to build some targets"


class BuildFailed(Exception):
    """The build ran, and failed or cannot be trusted. `status` is the command's exit status."""

    def __init__(self, reason: str, status: int = 1) -> None:
        super().__init__(reason)
        self.status = status


def build_feature(feature: Feature, full: bool) -> Build:
    """Build the feature and save its record. Raise Refused before the build starts, and BuildFailed after."""
    require_all_ok(feature, f"not built: every repository must be on {feature.name}")
    if not (feature.root / "build/envsetup.sh").is_file():
        raise Refused(f"{feature.root / 'build/envsetup.sh'}: no such file")
    # One lock for all features: they share out/.
    with lock(feature.root / BUILD_LOCK, "a build of this tree"):
        began_ns = time.time_ns()
        config = config_digest(feature)
        recipe = load_recipe(feature, full)
        keep_a_copy(feature)
        sources = sources_of(feature)
        unlisted = look_at_unlisted(feature, sources, may_begin=True)
        content = Content(sources, content_now(feature.root, sources | unlisted.sources).edits)
        times, reference = write_times(feature, sources), reference_of(feature)
        earlier = _earlier_steps(feature)
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.urandom(4).hex()}"
        log = feature.state / "logs" / f"build-{name}.log"
        try:
            Build.withdraw(feature)
            prune_logs(feature)
            targets = [] if full else recipe.targets
            say(f"Building {feature.name}: lunch {recipe.lunch}, then {' '.join(['m', *targets])}")
            try:
                ended = run_shell(feature.root, recipe.lunch, targets, log)
            finally:
                say(f"Log: {log.relative_to(feature.root)}")
            try:
                _check_exit(ended, log)
            except BuildFailed as failure:
                if ended.status > 0 and not ended.stopped_by:
                    note_failures(feature, "build", [first_error(log) or str(failure)], content)
                raise
            out_dir = _out_dir(feature.root, ended.product)
            artifacts = _hash_artifacts(feature.root, out_dir, recipe, ended.product, full)
            product = feature.root / ended.product
            _check_inputs(feature, config, content, times)
            build = Build(
                id=name,
                finished_at=timestamp(),
                full=full,
                config=config,
                sources=sources,
                artifacts=artifacts,
                device_paths={each.path: each.device_path for each in recipe.artifact if each.device_path},
                log=str(log.relative_to(feature.root)),
                out_dir=out_dir,
                edits=content.edits,
                image_files=image_files(product) if full else {},
                unlisted=unlisted.sources,
                artifact_tables=hashlib.sha256(repr(recipe.artifact).encode()).hexdigest(),
            )
            build = with_landing(feature, build, reference, recipe, Output(product, began_ns))
            build.save(feature)
            _put_back_what_holds(feature, build, *earlier)
            note_success(feature, "build", sources)
        except OSError as error:
            raise BuildFailed(f"{error.filename or log}: {error.strerror}") from None
        except Refused as error:
            # The build has run, and a refusal's exit status would say that it has not.
            raise BuildFailed(str(error)) from None
        if unlisted.objection:
            say(f"Warning: this build cannot be verified: {unlisted.objection}")
        return build


def _earlier_steps(feature: Feature) -> tuple[Build | None, Deployment | None, Verified | None]:
    """Return the records that a build withdraws. It needs none of them, so damage is no obstacle."""
    with suppress(Refused):
        return Build.load(feature), Deployment.load(feature), Verified.load(feature)
    return None, None, None


def _put_back_what_holds(
    feature: Feature, new: Build, old: Build | None, deployment: Deployment | None, verified: Verified | None
) -> None:
    """Keep the deployment if the build made the same files, and the PASS if it did so of the same sources."""
    if not (old and deployment and deployment.build_id == old.id and _deploys_alike(old, new)):
        return
    replace(deployment, build_id=new.id).save(feature)
    changed = repositories_changed(feature.root, old.content, new.sources)
    if verified and not (new.unproven or changed or changed_since_the_build(feature, old, new.unlisted)):
        verified.save(feature)


def _deploys_alike(old: Build, new: Build) -> bool:
    """Return whether a deployment of either build would leave a device the same."""
    same_tables = old.config == new.config or old.artifact_tables == new.artifact_tables
    same_files = (old.artifacts, old.image_files, old.kept) == (new.artifacts, new.image_files, new.kept)
    return same_tables and same_files and old.full == new.full


def _check_exit(ended: BuildExit, log: Path) -> None:
    if ended.stopped_by:
        raise BuildFailed(f"stopped by {signal.Signals(ended.stopped_by).name}", 128 + ended.stopped_by)
    if ended.status < 0:
        raise BuildFailed(f"{ended.step} was ended by signal {-ended.status}")
    if ended.status or ended.step != "m":
        raise BuildFailed(f"{ended.step} exited with status {ended.status}")
    if not _log_has(log, BANNER):
        raise BuildFailed(f"m exited 0, but its log lacks `{BANNER}`")
    if _log_has(log, FAILURE_BANNER):
        raise BuildFailed(f"m exited 0, but its log has `{FAILURE_BANNER}`")


def _log_has(log: Path, banner: str) -> bool:
    with log.open(encoding="utf-8", errors="replace") as lines:
        return any(banner in line for line in lines)


def _out_dir(root: Path, product: str) -> str:
    """Return the output folder, from the product folder that lunch chose: a tree's files can set OUT_DIR."""
    out, found, _ = os.path.normpath(root / product).rpartition("/target/product/")
    if not found or os.path.realpath(out) == os.path.realpath(root / "out"):
        return "out"
    return str(Path(out).relative_to(root)) if Path(out).is_relative_to(root) else out


def _hash_artifacts(root: Path, out_dir: str, recipe: Recipe, product: str, full: bool) -> dict[str, str]:
    files = {artifact.path: artifact_file(root, out_dir, artifact.path) for artifact in recipe.artifact}
    folder = root / product
    for path, file in files.items():
        # Such a file is left from a build of another product, or from before OUT_DIR was set.
        elsewhere = not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(folder))
        if product and "/target/product/" in path and elsewhere:
            raise BuildFailed(f"{path} is not in {product}, the product folder that lunch chose")
    if full:
        if not product:
            raise BuildFailed("lunch did not set ANDROID_PRODUCT_OUT, so system.img cannot be found")
        image = folder / "system.img"
        in_out = image.is_relative_to(root / out_dir)
        files[f"out/{image.relative_to(root / out_dir)}" if in_out else str(image)] = image
    for path, file in files.items():
        if not file.is_file():
            raise BuildFailed(f"m succeeded, but there is no file {path}")
        if not file.stat().st_size:
            raise BuildFailed(f"m succeeded, but {path} is empty")
    return {path: sha256_of(file) for path, file in files.items()}


def _check_inputs(feature: Feature, config: str, content: Content, times: dict[str, int]) -> None:
    if config_digest(feature) != config:
        raise BuildFailed("build.toml changed during the build: build again")
    paths = repositories_changed(feature.root, content, sources_of(feature))
    if not paths:
        # An edit that was undone may still have been compiled.
        later = write_times(feature, content.sources)
        paths = [path for path, then in times.items() if later.get(path) != then][:5]
    if paths:
        raise BuildFailed(f"the sources changed during the build, in {', '.join(paths)}: build again")
    for row in check_repos(feature):
        if row.status != "OK":
            raise BuildFailed(f"a repository left its branch during the build: {row}")


def lock(path: Path, what: str) -> AbstractContextManager[object]:
    """Take a file lock now, or raise Refused. `what` is the work, such as "a build of this tree"."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(path, blocking=False, on_acquired=_write_pid).acquire()
    except Timeout:
        holder = path.read_bytes().strip()
        process = f" (process {holder.decode()})" if holder.isdigit() else ""
        raise Refused(f"{what} is already running{process}: wait for it to end") from None
    except OSError as error:
        raise Refused(f"{path}: cannot be used as a lock: {error.strerror}") from None


def _write_pid(descriptor: int) -> None:
    with suppress(OSError):
        os.ftruncate(descriptor, 0)
        os.write(descriptor, b"%d\n" % os.getpid())
