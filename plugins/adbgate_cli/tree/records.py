"""What each step leaves for the next. The hook imports this: keep it to the standard library.

A step removes its own record, and those of the steps after it, before it starts. So a record that
exists is of a step that succeeded, and nothing has been half redone since.
"""

import json
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, Self, get_origin

from adbgate._util.refusal import Refused
from adbgate._util.stored import Unusable, read_at_most, refuse_newer
from adbgate._util.writing import replace_files
from adbgate_cli.tree.layout import Feature

FORMAT_VERSION = 1
LARGEST = 16 * 2**20

Sources = dict[str, str]
"""By repository path: its commit, then `+` and a digest of its uncommitted changes if it has any."""


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _is_a(value: object, kind: object) -> bool:
    if kind == dict[str, str]:
        return isinstance(value, dict) and all(isinstance(each, str) for each in value.values())
    return type(value) is (get_origin(kind) or kind)


class _Stored:
    step: ClassVar[str]

    @classmethod
    def path(cls, feature: Feature) -> Path:
        return feature.state / f"{cls.step}.json"

    @classmethod
    def load(cls, feature: Feature) -> Self | None:
        """None when the step has not succeeded."""
        path = cls.path(feature)
        try:
            stored = json.loads(read_at_most(path, LARGEST))
            version = stored.pop("format_version")
            refuse_newer(version, FORMAT_VERSION)
            if type(version) is not int or version < 1:
                raise ValueError("its format_version is not valid")
            record = cls(**stored)
            for field in fields(record):  # type: ignore[arg-type]
                if not _is_a(getattr(record, field.name), field.type):
                    raise TypeError(f"{field.name} has the wrong type")
        except FileNotFoundError:
            return None
        except Unusable as error:
            raise Refused(f"{path}: {error}") from None
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise Refused(f"{path}: is damaged ({error}); run `adbgate feature {cls.step}` again") from None
        return record

    def save(self, feature: Feature) -> None:
        feature.state.mkdir(parents=True, exist_ok=True)
        document = {"format_version": FORMAT_VERSION, **asdict(self)}  # type: ignore[call-overload]
        replace_files(feature.state, {self.path(feature).name: json.dumps(document, indent=1) + "\n"})

    @classmethod
    def withdraw(cls, feature: Feature) -> None:
        """Removes this step's record and the later steps'."""
        for later in reversed(_STEPS[_STEPS.index(cls) :]):
            later.path(feature).unlink(missing_ok=True)


@dataclass(frozen=True, kw_only=True)
class Build(_Stored):
    step = "build"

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

    @property
    def on_device(self) -> dict[str, str]:
        """The SHA-256 of each file that a device should have, by its path there."""
        return {there: self.artifacts.get(path, "") for path, there in self.device_paths.items()}


@dataclass(frozen=True, kw_only=True)
class Deployment(_Stored):
    step = "deploy"

    build_id: str
    finished_at: str
    devices: dict[str, dict[str, str]]
    """By device name: `baseline` (its clock before anything changed), `pushed_boot_id` (the boot that
    the files were pushed in, or that a full image replaced; may be empty) and `boot_id` (the boot after)."""


@dataclass(frozen=True, kw_only=True)
class Verified(_Stored):
    """Exists only after a real device's PASS, with the whole chain."""

    step = "verify"

    build_id: str
    sources: Sources
    report: str
    """The folder of its reports, from the root or absolute."""


_STEPS: tuple[type[_Stored], ...] = (Build, Deployment, Verified)
