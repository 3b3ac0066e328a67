"""Builds a feature, and records it only when every proof holds."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate_cli.tree.build_proofs import BuildFailed, check_ending, check_inputs, hash_artifacts
from adbgate_cli.tree.build_shell import Ending, run_shell
from adbgate_cli.tree.freshness import config_digest
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.locks import exclusive
from adbgate_cli.tree.recipe import load_recipe
from adbgate_cli.tree.records import Build
from adbgate_cli.tree.repos import require_all_ok
from adbgate_cli.tree.sources import sources_of, write_times

Say = Callable[[list[str]], None]


def build_feature(feature: Feature, full: bool, say: Say) -> Build:
    require_all_ok(feature, f"not built: every repository must be on {feature.name}")
    if not (feature.root / "build/envsetup.sh").is_file():
        raise Refused(f"{feature.root / 'build/envsetup.sh'}: no such file")
    # One lock for all features: they share out/.
    with exclusive(feature.root / ".adbgate/build.lock", "a build of this tree"):
        config = config_digest(feature)
        recipe = load_recipe(feature, full)
        sources = sources_of(feature)
        times = write_times(feature, sources)
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.urandom(4).hex()}"
        log = feature.state / "logs" / f"build-{name}.log"
        try:
            Build.withdraw(feature)
            targets = [] if full else recipe.targets
            say([f"Building {feature.name}: lunch {recipe.lunch}, then {' '.join(['m', *targets])}"])
            try:
                ending = _run(feature.root, recipe.lunch, targets, log, say)
            finally:
                say([f"Log: {log.relative_to(feature.root)}"])
            check_ending(ending, log)
            artifacts = hash_artifacts(feature.root, recipe, ending.product, full)
            check_inputs(feature, config, sources, times)
            build = Build(
                id=name,
                finished_at=datetime.now(UTC).isoformat(timespec="seconds"),
                full=full,
                config=config,
                sources=sources,
                artifacts=artifacts,
                device_paths={each.path: each.device_path for each in recipe.artifact if each.device_path},
                log=str(log.relative_to(feature.root)),
            )
            build.save(feature)
        except OSError as error:
            raise BuildFailed(f"{error.filename or log}: {error.strerror}") from None
        return build


def _run(root: Path, lunch: str, targets: list[str], log: Path, say: Say) -> Ending:
    def show(lines: list[str]) -> None:
        say([f"  | {visible(line.expandtabs())}" for line in lines])

    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("xb") as file:
        return run_shell(root, lunch, targets, file, show)
