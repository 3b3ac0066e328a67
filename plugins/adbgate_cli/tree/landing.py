"""Proves that each change to the sources is in a file that the device gets, or says why it is not."""

import posixpath
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from adbgate._util.refusal import Refused
from adbgate._util.stored import sha256_of
from adbgate._util.text import some_of
from adbgate.reports.wording import first_few
from adbgate_cli.tree.carriers import Trace, trace, why_not_pushed
from adbgate_cli.tree.changed_files import changed_since
from adbgate_cli.tree.image import is_on_a_partition
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.modules import Modules
from adbgate_cli.tree.own_changes import changes_of_the_feature
from adbgate_cli.tree.recipe import Recipe
from adbgate_cli.tree.records import Build, Hashes, Reference, Sources, Tried, Verified
from adbgate_cli.tree.unpushable import FULL_IMAGE, unpushable_artifacts

_DRAFT = "`adbgate feature build --draft --write` adds what is missing to build.toml"
_NOT_BUILT = "list in not_built what is meant to change nothing"


class Changes(NamedTuple):
    """The changed files of a feature that are not in `not_built`."""

    to_prove: list[str]
    """The feature's own, and those that it has taken back. What only a sync brought is not among them."""
    since: set[str]
    """All that differ from the reference build."""
    verified: dict[str, Hashes]
    """Those that are as in the last verified build, each with the files that took it to the device."""


class _NotLanded(Exception):
    """A changed file is not shown to reach the device. The text says why, and gives the remedy."""


def reference_of(feature: Feature) -> Reference | None:
    """Return the build to compare a new one with.

    Call it before the new build withdraws the old records: a tree of 0.1.0 has no reference but those.
    """
    reference = Reference.load(feature)
    if reference is None:
        with suppress(Refused):
            build = Build.load(feature)
            if build and not build.unproven:
                verified = Verified.load(feature)
                reference = Reference.of(build, verified=bool(verified and verified.build_id == build.id))
                reference.save(feature)
    return reference


def changes_to_land(feature: Feature, now: Sources, reference: Reference | None, recipe: Recipe) -> Changes:
    """Return what the feature has changed, as against upstream and the reference build."""
    tried = Tried.load(feature)
    own = set(recipe.to_be_built(changes_of_the_feature(feature, now) + (tried.paths if tried else [])))
    if reference is None:
        return Changes(sorted(own), set(), {})
    since = set(recipe.to_be_built(changed_since(feature.root, reference.content, now)))
    # A repository is named whole when its old files are not known. Any of them may have changed.
    whole = tuple(f"{repository}/" for repository in since & now.keys())
    taken_back = since & reference.landed.keys() if reference.traced else since - now.keys()
    verified = {
        path: files
        for path, files in reference.landed.items()
        if reference.verified and path not in since and not path.startswith(whole)
    }
    return Changes(sorted(own | taken_back), since, verified)


def with_landing(
    feature: Feature, build: Build, reference: Reference | None, recipe: Recipe, product: Path
) -> Build:
    """Return the build with the files that hold each change, and with `unproven` set if one has none."""
    changes = changes_to_land(feature, build.sources, reference, recipe)
    judge = _Judge(feature.root, build, reference, recipe, product)
    landed, missed = {}, defaultdict(list)
    for path in changes.to_prove:
        try:
            if not judge.is_a_test(path):
                landed[path] = judge.in_the_image(path) if build.full else judge.on_the_device(path, changes)
        except _NotLanded as why:
            missed[str(why)].append(path)
    reasons = [f"{some_of(paths)}: {why}" for why, paths in missed.items()]
    reasons += [] if build.full else unpushable_artifacts(build.on_device)
    unproven = ". ".join(first_few(reasons, 3)) or judge.nothing_changed(changes.since)
    build = replace(build, traced=True, landed=landed, unproven=unproven)
    if build.full:
        build = replace(build, image_files=build.image_files | build.carriers)
    if not unproven and not (reference and reference.verified):
        Reference.of(build, verified=False).save(feature)
    return build


class _Judge:
    """Holds one build against the files that have changed."""

    def __init__(
        self, root: Path, build: Build, reference: Reference | None, recipe: Recipe, product: Path
    ) -> None:
        self._root, self._build, self._recipe, self._product = root, build, recipe, product
        self._reference, self._pushed = reference, build.on_device
        self._before = reference.on_device if reference else {}
        self._trace = cache(self._trace_anew)
        self._hash = cache(lambda file: sha256_of(file) if file.is_file() else "")

    @cached_property
    def _modules(self) -> Modules | str:
        """Return the product's modules, or why they are not known."""
        try:
            return Modules(self._product)
        except Refused as error:
            return str(error)

    @cached_property
    def _built_modules(self) -> set[str]:
        """Return the modules that `targets` are known to build."""
        return set() if isinstance(self._modules, str) else self._modules.built_by(self._recipe.targets)

    def _trace_anew(self, path: str) -> Trace:
        """Return where a source file goes."""
        if isinstance(self._modules, str):
            return Trace(problem=self._modules)
        return trace(self._modules, self._root, path, self._pushed)

    def is_a_test(self, path: str) -> bool:
        """Return whether only tests are made from a file."""
        return self._trace(path) == Trace()

    def in_the_image(self, path: str) -> Hashes:
        """Return the files of a full image that hold a change. It also holds what has no such file."""
        traced = self._trace(path)
        if traced.left_out:
            raise _NotLanded(f"{traced.problem}, or {_NOT_BUILT}")
        files = {file: self._in_out(file) for file in traced.carriers if is_on_a_partition(file)}
        return {file: digest for file, digest in files.items() if digest}

    def on_the_device(self, path: str, changes: Changes) -> Hashes:
        """Return the artifacts that hold a change, or else the files that held it when it was verified."""
        try:
            files = self._copies(path) or self._artifacts(path)
        except _NotLanded:
            files = self._as_verified(path, changes.verified[path]) if path in changes.verified else {}
            if not files:
                raise
        if path in changes.since and files.items() <= self._before.items():
            raise _NotLanded(
                f"it changed since {self._which_build}, and {some_of(sorted(files))} did not. See that"
                f" the module is made from it, or {_NOT_BUILT}"
            )
        return files

    def nothing_changed(self, since: set[str]) -> str:
        """Return an objection if sources differ from the reference build, and no file for a device does."""
        files = self._build.image_files | self._pushed
        if not (files and files.items() <= self._before.items()):
            return ""
        paths = sorted(path for path in since if not self.is_a_test(path))
        if not paths:
            return ""
        return (
            f"{some_of(paths)} changed since {self._which_build}, and no artifact did. In build.toml, add"
            f" the target and [[artifact]] that hold the change, or {_NOT_BUILT}"
        )

    def _copies(self, path: str) -> Hashes:
        """Return the artifacts that are this very file. What PRODUCT_COPY_FILES installs is of no module."""
        return {
            file: digest
            for file, digest in self._pushed.items()
            if posixpath.basename(file) == posixpath.basename(path)
            and digest == self._hash(self._root / path)
        }

    def _artifacts(self, path: str) -> Hashes:
        """Return a file's carriers. Raise _NotLanded unless each is built, is pushed and takes effect."""
        traced = self._trace(path)
        if traced.problem:
            raise _NotLanded(f"{traced.problem}. Or {_NOT_BUILT}, or use a full image")
        unpushable = why_not_pushed(self._product, traced)
        if unpushable:
            raise _NotLanded(f"{unpushable}. Use {FULL_IMAGE}")
        unbuilt = {name for file, name in traced.carriers.items() if not self._is_built(path, file, name)}
        if unbuilt:
            raise _NotLanded(
                f"the change is in {some_of(sorted(unbuilt))}, which `targets` do not build."
                f" {_DRAFT}; {_NOT_BUILT}"
            )
        unpushed = sorted(traced.carriers.keys() - self._pushed.keys())
        if unpushed:
            raise _NotLanded(f"no [[artifact]] is {some_of(unpushed)}. {_DRAFT}; {_NOT_BUILT}")
        for file in traced.carriers:
            if self._pushed[file] != self._in_out(file):
                raise _NotLanded(f"the [[artifact]] for {file} must have the path {self._product}{file}")
        return {file: self._pushed[file] for file in traced.carriers}

    def _as_verified(self, path: str, earlier: Hashes) -> Hashes:
        """Return the files that held a verified change, or none if a doubtful one is pushed over any."""
        files = {file: self._pushed.get(file, digest) for file, digest in earlier.items()}
        carriers = self._trace(path).carriers
        for file, digest in files.items() - earlier.items():
            if not (
                file in carriers
                and digest == self._in_out(file)
                and self._is_built(path, file, carriers[file])
            ):
                return {}
        return files if earlier else self._of_the_image()

    def _is_built(self, path: str, file: str, module: str) -> bool:
        """Return whether a carrier is up to date. A target may be a goal that module-info.json lacks."""
        if module in self._built_modules:
            return True
        try:
            return (self._product / file[1:]).stat().st_mtime_ns > (self._root / path).stat().st_ctime_ns
        except OSError:
            return False

    def _in_out(self, file: str) -> str:
        """Return the SHA-256 of what the build has laid out for a path on the device, or "" if nothing."""
        return self._hash(self._product / file[1:])

    def _of_the_image(self) -> Hashes:
        """Return files by which to know the verified image, for a change that has none of its own."""
        files = [file for file in self._before if file not in self._pushed]
        telling = [file for file in files if file.endswith("/build.prop")] or files[:1]
        return {file: self._before[file] for file in telling}

    @property
    def _which_build(self) -> str:
        """Return the reference build's name in a sentence."""
        assert self._reference
        return (
            "the last verified build" if self._reference.verified else f"the build {self._reference.build_id}"
        )
