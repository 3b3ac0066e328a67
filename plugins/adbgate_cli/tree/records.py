"""The records that build, deploy and verify leave. The hook imports this: keep it to the standard library.

A step removes its own record, and those of the steps after it, before it starts. So a record that
exists is of a step that succeeded, and nothing has been half redone since. A build that changed
nothing puts the later ones back.
"""

import json
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from adbgate._util.refusal import Refused
from adbgate._util.stored import Unusable, is_a, read_at_most, refuse_newer
from adbgate._util.writing import replace_files
from adbgate_cli.tree.layout import Feature, artifact_file
from adbgate_cli.tree.unpushable import unpushable_artifacts

IMAGE_PROVEN = "proven"
LARGEST = 256 * 2**20

Sources = dict[str, str]
"""By repository path: its commit, then `+` and a digest of its uncommitted changes if it has any."""
Edits = dict[str, str]
"""By a file's path from the root: the mode and blob id that git would give it, or "" if it is deleted."""
Hashes = dict[str, str]
"""By a file's path on a device: its SHA-256."""


class Content(NamedTuple):
    """What some repositories held at one moment."""

    sources: Sources
    edits: Edits


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class _Stored:
    """A dataclass that is kept as `<step>.json` in a feature's state folder."""

    step: ClassVar[str]
    format_version: ClassVar[int] = 1

    @classmethod
    def path(cls, feature: Feature) -> Path:
        return feature.state / f"{cls.step}.json"

    @classmethod
    def load(cls, feature: Feature) -> Self | None:
        """Return the record, or None if the step has not succeeded. Raise Refused if it is damaged."""
        path = cls.path(feature)
        try:
            stored = json.loads(read_at_most(path, LARGEST))
            version = stored.pop("format_version")
            refuse_newer(version, cls.format_version)
            if type(version) is not int or version < 1:
                raise ValueError("its format_version is not valid")
            record = cls(**cls._upgraded(stored))
            for each in fields(record):  # type: ignore[arg-type]
                if not is_a(getattr(record, each.name), each.type):
                    raise TypeError(f"{each.name} has the wrong type")
        except FileNotFoundError:
            return None
        except Unusable as error:
            raise Refused(f"{path}: {error}") from None
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            remedy = f"run `adbgate feature {cls.step}` again" if cls in _STEPS else "delete it"
            raise Refused(f"{path}: is damaged ({error}); {remedy}") from None
        return record

    @classmethod
    def _upgraded(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Return the fields of a stored record, which an earlier release may have written."""
        return stored

    def save(self, feature: Feature) -> None:
        feature.state.mkdir(parents=True, exist_ok=True)
        document = {"format_version": self.format_version, **asdict(self)}  # type: ignore[call-overload]
        replace_files(feature.state, {self.path(feature).name: json.dumps(document, indent=1) + "\n"})

    @classmethod
    def withdraw(cls, feature: Feature) -> None:
        """Delete this step's record and those of the later steps."""
        for later in reversed(_STEPS[_STEPS.index(cls) :]):
            later.path(feature).unlink(missing_ok=True)


@dataclass(frozen=True, kw_only=True)
class Build(_Stored):
    step = "build"
    format_version = 3

    id: str
    finished_at: str
    full: bool
    config: str
    """The SHA-256 of build.toml."""
    sources: Sources
    artifacts: dict[str, str]
    """The SHA-256 of each, by its path from the root."""
    device_paths: dict[str, str]
    """Where an artifact lies on the device, by the same path. An image has no entry."""
    log: str
    out_dir: str = "out"
    """What `out` stands for at the start of an artifact's path. This and the rest came with version 2."""
    edits: Edits = field(default_factory=dict)
    image_files: dict[str, str] = field(default_factory=dict)
    """Of a full build: the SHA-256 of the newest files in its images, by their paths on a device."""
    unproven: str = ""
    """Why its artifacts cannot show the change to the sources."""
    unlisted: Sources = field(default_factory=dict)
    """The tree's other projects, whose files are in `edits` too. This and the rest came with version 3."""
    artifact_tables: str = ""
    """The SHA-256 of what build.toml says of the artifacts, such as their modes on a device."""
    traced: bool = False
    """Whether each changed file had to be shown to reach the device. Earlier releases only warned."""
    landed: dict[str, Hashes] = field(default_factory=dict)
    """By changed source file: the files that take it to a device. A full image may need none."""

    @classmethod
    def _upgraded(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Return the fields, with `unproven` set for what an earlier release let pass."""
        reasons = stored.pop("warnings", [])
        if not stored.get("traced") and not stored["full"]:
            reasons = reasons + unpushable_artifacts(map(str, stored["device_paths"].values()))
        if reasons and not stored.get("unproven"):
            stored["unproven"] = f"{reasons[0]}. Run `adbgate feature build` again"
        return stored

    @property
    def content(self) -> Content:
        """Return what the listed repositories held."""
        return Content(self.sources, self.edits)

    def file(self, feature: Feature, artifact: str) -> Path:
        return artifact_file(feature.root, self.out_dir, artifact)

    @property
    def on_device(self) -> dict[str, str]:
        """Return the SHA-256 of each file that a device should have, by its path there."""
        return {there: self.artifacts.get(path, "") for path, there in self.device_paths.items()}

    @property
    def carriers(self) -> Hashes:
        """Return the files that hold the changes to the sources."""
        return {file: digest for files in self.landed.values() for file, digest in files.items()}

    @property
    def kept(self) -> Hashes:
        """Return the files that hold an earlier, verified change and are not deployed again."""
        deployed = self.image_files | self.on_device
        return {file: digest for file, digest in self.carriers.items() if file not in deployed}


@dataclass(frozen=True, kw_only=True)
class Deployment(_Stored):
    step = "deploy"

    build_id: str
    finished_at: str
    devices: dict[str, dict[str, str]]
    """By device name: `baseline` (its clock before anything changed), `pushed_boot_id` (the boot that
    the files were pushed in, or that a full image replaced; may be empty) and `boot_id` (the boot after).
    After a full image also `image`, which is IMAGE_PROVEN or says why it is not."""


@dataclass(frozen=True, kw_only=True)
class Verified(_Stored):
    """A real device's PASS of one build, with the whole chain."""

    step = "verify"

    build_id: str
    sources: Sources
    report: str
    """The folder of its reports, from the root or absolute."""


@dataclass(frozen=True, kw_only=True)
class Reference(_Stored):
    """The build that a new one is held against. No step withdraws it.

    It is the last that was verified or, before any was, the last whose files differed from those before it.
    """

    step = "reference"
    format_version = 2

    build_id: str
    verified: bool
    sources: Sources
    edits: Edits
    on_device: dict[str, str]
    """The SHA-256 of each file that shows whether a device runs this build."""
    traced: bool = False
    """This and `landed` are as in the build, and came with version 2."""
    landed: dict[str, Hashes] = field(default_factory=dict)

    @property
    def content(self) -> Content:
        return Content(self.sources, self.edits)

    @classmethod
    def of(cls, build: Build, *, verified: bool) -> Self:
        return cls(
            build_id=build.id,
            verified=verified,
            sources=build.sources,
            edits=build.edits,
            on_device=build.kept | build.image_files | build.on_device,
            traced=build.traced,
            landed=build.landed,
        )


@dataclass(frozen=True, kw_only=True)
class Tried(_Stored):
    """The changes deployed since the last verified build. Undoing one does not take it off a device."""

    step = "tried"

    paths: list[str]


@dataclass(frozen=True, kw_only=True)
class Start(_Stored):
    """What every project of the tree held when the work began. No step withdraws it."""

    step = "start"

    sources: Sources
    edits: Edits
    named: list[str] = field(default_factory=list)
    """The unlisted projects in which the last look found a change. A new start does not forgive those."""

    @property
    def content(self) -> Content:
        return Content(self.sources, self.edits)


@dataclass(frozen=True, kw_only=True)
class OpenFailures(_Stored):
    """The failures that no success has followed yet."""

    step = "failures"

    failures: dict[str, dict[str, dict[str, str]]]
    """By a step and a cause, with a space between: the `sources`, `edits` and `own` files of that moment."""


_STEPS: tuple[type[_Stored], ...] = (Build, Deployment, Verified)
