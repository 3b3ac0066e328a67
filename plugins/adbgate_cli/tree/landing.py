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
from adbgate_cli.tree.carriers import Trace, Tracer, why_not_pushed
from adbgate_cli.tree.changed_files import changed_since
from adbgate_cli.tree.image import is_on_a_partition
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.modules import Modules
from adbgate_cli.tree.own_changes import changes_of_the_feature
from adbgate_cli.tree.recipe import Recipe, artifact_path
from adbgate_cli.tree.records import Build, Hashes, Reference, Sources, Tried, Verified
from adbgate_cli.tree.unpushable import unpushable_artifacts

_NOT_BUILT = "list in not_built what is meant to change nothing"
_DRAFT = f"Run `adbgate feature build --draft --write` and build again, or {_NOT_BUILT}"


class Output(NamedTuple):
    """The product folder that a build wrote to, and when the build began."""

    product: Path
    began_ns: int

    def has_written(self, file: str) -> bool:
        """Return whether the build has written an installed file."""
        try:
            return (self.product / file[1:]).stat().st_mtime_ns >= self.began_ns
        except OSError:
            return False


class Changes(NamedTuple):
    """The changed files of a feature that are not in `not_built`."""

    to_prove: list[str]
    """The feature's own, and those that it has taken back. What only a sync brought is not among them."""
    since: set[str]
    """All that differ from the reference build."""
    unchanged: dict[str, Hashes]
    """Those that are as in the reference build, each with the files that held it there."""
    verified: dict[str, Hashes]
    """The same if that build was verified, so that a device has had those files, and otherwise none."""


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
        return Changes(sorted(own), set(), {}, {})
    since = set(recipe.to_be_built(changed_since(feature.root, reference.content, now)))
    taken_back = since & reference.landed.keys() if reference.traced else since - now.keys()
    # A repository is named whole when its old files are not known. Any of them may have changed.
    whole = tuple(f"{repository}/" for repository in since & now.keys())
    unchanged = {
        path: files
        for path, files in reference.landed.items()
        if path not in since and not path.startswith(whole)
    }
    return Changes(sorted(own | taken_back), since, unchanged, unchanged if reference.verified else {})


def obstacle_to_a_push(traced: Trace) -> str:
    """Return why no artifact can take a traced file to a device, with the remedy, or "" if some can."""
    if traced.problem:
        return f"{traced.problem}. Then build again. Or {_NOT_BUILT}, or use a full image"
    return traced.unpushable


def with_landing(
    feature: Feature, build: Build, reference: Reference | None, recipe: Recipe, output: Output
) -> Build:
    """Return the build with the files that hold each change, and with `unproven` set if one has none."""
    changes = changes_to_land(feature, build.sources, reference, recipe)
    judge = _Judge(feature.root, build, reference, recipe, output, changes)
    landed, missed = {}, defaultdict(list)
    for path in changes.to_prove:
        try:
            if not judge.trace(path).only_tests:
                landed[path] = judge.in_the_image(path) if build.full else judge.after_a_push(path)
        except _NotLanded as why:
            missed[str(why)].append(path)
    reasons = [f"{some_of(paths)}: {why}" for why, paths in missed.items()]
    if not build.full:
        reasons += unpushable_artifacts(build.on_device)
    unproven = ". ".join(first_few(reasons, 3)) or judge.nothing_changed()
    build = replace(build, traced=True, landed=landed, unproven=unproven)
    if build.full:
        build = replace(build, image_files=build.image_files | build.carriers)
    if not unproven and not (reference and reference.verified):
        Reference.of(build, verified=False).save(feature)
    return build


class _Judge:
    """Holds one build against the files that have changed.

    `path` is always a source file, from the root, and `file` an installed one, by its path on a device.
    """

    def __init__(
        self,
        root: Path,
        build: Build,
        reference: Reference | None,
        recipe: Recipe,
        output: Output,
        changes: Changes,
    ) -> None:
        self._root, self._recipe, self._output, self._changes = root, recipe, output, changes
        self._pushed, self._image = build.on_device, build.image_files
        self._reference, self._before = reference, reference.on_device if reference else {}
        self._hash = cache(lambda file: sha256_of(file) if file.is_file() else "")
        self.trace = cache(self._trace)

    def in_the_image(self, path: str) -> Hashes:
        """Return the files of a full image that hold a change. It also holds what has no such file."""
        traced = self.trace(path)
        if traced.left_out:
            raise _NotLanded(f"{traced.problem}, or {_NOT_BUILT}")
        expected = sorted(filter(is_on_a_partition, traced.carriers))
        files = {file: self._in_out(file) for file in expected if self._in_out(file)}
        if expected and not files:
            raise _NotLanded(
                f"the build did not make {expected[0]}: add {traced.carriers[expected[0]]} to"
                f" PRODUCT_PACKAGES, or {_NOT_BUILT}"
            )
        return files

    def after_a_push(self, path: str) -> Hashes:
        """Return the artifacts that hold a change, or else the files that held it when it was verified."""
        try:
            files = self._copies(path) or self._artifacts(path)
        except _NotLanded:
            files = self._as_verified(path)
            if not files:
                raise
        if path in self._changes.since and self._are_as_before(files) and not self._is_compiled(path):
            raise _NotLanded(
                f"it changed since {self._which_build}, and {some_of(sorted(files))} did not. See that"
                f" the module is made from it, or {_NOT_BUILT}"
            )
        return files

    def nothing_changed(self) -> str:
        """Return an objection if sources differ from the reference build, and no file for a device does."""
        if not self._are_as_before(self._image | self._pushed):
            return ""
        paths = sorted(
            path
            for path in self._changes.since
            if not (self.trace(path).only_tests or self._is_compiled(path))
        )
        if not paths:
            return ""
        return (
            f"{some_of(paths)} changed since {self._which_build}, and no artifact did. In build.toml, add"
            f" the target and [[artifact]] that hold the change, or {_NOT_BUILT}"
        )

    def _copies(self, path: str) -> Hashes:
        """Return the artifacts that the build has installed as copies of a file, which needs no module."""
        name = posixpath.basename(path)
        copies = {
            file: digest
            for file, digest in self._pushed.items()
            if posixpath.basename(file) == name
            and digest == self._hash(self._root / path) == self._in_out(file)
        }
        unpushable = why_not_pushed(self._output.product, copies)
        if unpushable:
            raise _NotLanded(unpushable)
        return copies

    def _artifacts(self, path: str) -> Hashes:
        """Return a file's carriers. Raise _NotLanded unless each is built, is pushed and takes effect."""
        traced = self.trace(path)
        obstacle = obstacle_to_a_push(traced)
        if obstacle:
            raise _NotLanded(obstacle)
        unbuilt = {name for file, name in traced.carriers.items() if not self._is_built(path, file)}
        if unbuilt:
            raise _NotLanded(
                f"the change is in {some_of(sorted(unbuilt))}, which `targets` do not build. {_DRAFT}"
            )
        unpushed = sorted(traced.carriers.keys() - self._pushed.keys())
        if unpushed:
            raise _NotLanded(f"no [[artifact]] has the device_path {some_of(unpushed)}. {_DRAFT}")
        for file in traced.carriers:
            if self._pushed[file] != self._in_out(file):
                own = artifact_path(self._output.product, file)
                raise _NotLanded(f"the [[artifact]] for {file} must have the path {own}")
        return {file: self._pushed[file] for file in traced.carriers}

    def _as_verified(self, path: str) -> Hashes:
        """Return the files that held a verified change, or none if a doubtful one is pushed over any."""
        if path not in self._changes.verified:
            return {}
        earlier = self._changes.verified[path]
        files = {file: self._pushed.get(file, digest) for file, digest in earlier.items()}
        for file, digest in files.items():
            if digest != earlier[file] and not (digest == self._in_out(file) and self._is_built(path, file)):
                return {}
        return files or self._of_the_image()

    def _of_the_image(self) -> Hashes:
        """Return files by which to know the verified image, for a change that has none of its own."""
        files = [file for file in self._before if file not in self._pushed]
        telling = [file for file in files if file.endswith("/build.prop")] or files[:1]
        return {file: self._before[file] for file in telling}

    def _is_built(self, path: str, file: str) -> bool:
        """Return whether a file in the product folder is up to date with a source that it carries.

        Being newer than the source is no proof: an earlier `m` may have read that before the edit.
        """
        module = self.trace(path).carriers.get(file)
        if module is None:
            return False
        # The last two are for a target that module-info.json lacks, such as systemimage.
        return (
            module in self._built_modules
            or self._output.has_written(file)
            or self._changes.unchanged.get(path, {}).get(file) == self._in_out(file)
        )

    def _is_compiled(self, path: str) -> bool:
        """Return whether this build surely compiled a file. An edit to a comment then changes no artifact."""
        traced = self.trace(path)
        return traced.is_listed and set(traced.carriers.values()) <= self._built_modules

    def _are_as_before(self, files: Hashes) -> bool:
        """Return whether there are files, and each is as in the reference build."""
        return bool(files) and files.items() <= self._before.items()

    def _in_out(self, file: str) -> str:
        """Return the SHA-256 of what the build has laid out for a path on the device, or "" if nothing."""
        return self._hash(self._output.product / file[1:])

    def _trace(self, path: str) -> Trace:
        """Return where a source file goes."""
        return Trace(problem=self._tracer) if isinstance(self._tracer, str) else self._tracer.trace(path)

    @cached_property
    def _tracer(self) -> Tracer | str:
        """Return a tracer on the product's modules, or why they are not known. They take seconds to read."""
        try:
            return Tracer(Modules(self._output.product), self._root, self._pushed)
        except Refused as error:
            return str(error)

    @cached_property
    def _built_modules(self) -> set[str]:
        """Return the modules that `targets` are known to build."""
        return set() if isinstance(self._tracer, str) else self._tracer.known.built_by(self._recipe.targets)

    @property
    def _which_build(self) -> str:
        """Return the reference build's name in a sentence."""
        assert self._reference
        return (
            "the last verified build" if self._reference.verified else f"the build {self._reference.build_id}"
        )
