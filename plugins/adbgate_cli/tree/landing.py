"""Checks that a change to the sources reached the artifacts that were built."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate.reports.wording import first_few
from adbgate_cli.tree import modules
from adbgate_cli.tree.changed_files import changed_since
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.own_changes import changes_of_the_feature
from adbgate_cli.tree.recipe import Recipe
from adbgate_cli.tree.records import Build, Reference, Verified


def reference_of(feature: Feature) -> Reference | None:
    """Return the build to compare a new one with.

    Call it before the new build withdraws the old records: a tree of 0.1.0 has no reference but those.
    """
    reference = Reference.load(feature)
    if reference is None:
        with suppress(Refused):
            build = Build.load(feature)
            if build:
                verified = Verified.load(feature)
                reference = Reference.of(build, verified=bool(verified and verified.build_id == build.id))
                reference.save(feature)
    return reference


def with_coverage(
    feature: Feature, build: Build, reference: Reference | None, recipe: Recipe, product: Path
) -> Build:
    """Return the build with `unproven` set if no artifact changed, and with warnings of missed changes."""
    own, since, unproven = Reference.of(build, verified=False), [], ""
    if reference:
        since = recipe.to_be_built(changed_since(feature.root, reference.content, build.sources))
        if since and own.on_device and own.on_device.items() <= reference.on_device.items():
            which = "the last verified build" if reference.verified else f"the build {reference.build_id}"
            unproven = (
                f"{_listed(since)} changed since {which}, and no artifact did. In build.toml, add the"
                " target and [[artifact]] that hold the change (`adbgate feature build --draft` suggests"
                " them), or list in not_built what is meant to change nothing"
            )
    if not unproven and not (reference and reference.verified):
        own.save(feature)
    if build.full:
        return replace(build, unproven=unproven)
    paths = sorted({*since, *recipe.to_be_built(changes_of_the_feature(feature, build.sources))})
    warnings = first_few(list(_missed(paths, build, recipe, product / modules.NAME)))
    return replace(build, unproven=unproven, warnings=warnings)


def _missed(paths: list[str], build: Build, recipe: Recipe, module_info: Path) -> Iterator[str]:
    """Yield a warning for each change whose module is not among the targets, or not among the artifacts."""
    if not paths or not module_info.exists():
        return
    try:
        known = modules.Modules(module_info)
    except Refused as error:
        yield str(error)
        return
    by_carriers = defaultdict(list)
    for path in paths:
        by_carriers[frozenset(known.carriers(path))].append(path)
    built, pushed = known.built_by(recipe.targets), set(build.on_device)
    for carriers, own in by_carriers.items():
        installed = {each.device_path for name in carriers for each in known.installed.get(name, ())}
        about = f"{_listed(own)}: the change is in {_listed(sorted(carriers))}"
        if carriers and not carriers & built:
            yield f"{about}, which `targets` do not build"
        elif installed and not installed & pushed:
            yield f"{about}, and no [[artifact]] is {_listed(sorted(installed))}"


def _listed(names: list[str]) -> str:
    return ", ".join(first_few(names, 3))
