"""Collects specs in a session that is no verification, where their tables are listed and never run."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from adbgate._util.refusal import Refused
from adbgate.run.folders import is_spec
from adbgate.run.suite import gather
from pytest_adbgate.left_alone import named_paths

if TYPE_CHECKING:
    pass

_SPECS = pytest.StashKey["dict[Path, Spec]"]()


class RefusedSpec(pytest.File):
    """Shows why the specs cannot be loaded, as pytest does for a test file that cannot be imported."""

    def __init__(self, *, why: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._why = why

    def collect(self) -> Iterator[pytest.Item]:
        raise self.CollectError(self._why)


def listed_spec(path: Path, parent: pytest.Collector, *, is_named: bool) -> pytest.File | None:
    """Return the collector of a TOML file, or None if a run of the same files would have no such spec."""
    config = parent.config
    try:
        if not (is_named or is_spec(path)):
            return None
        if _SPECS not in config.stash:
            config.stash[_SPECS] = {}  # A refusal is shown once.
            config.stash[_SPECS] = gather(named_paths(config), config.getini("python_files")).specs
    except Refused as error:
        return RefusedSpec.from_parent(parent, path=path, why=str(error))
    spec = config.stash[_SPECS].get(path) or config.stash[_SPECS].get(path.resolve())
    if spec is None:
        return None
    from pytest_adbgate.specs import SpecFile

    return SpecFile.from_parent(parent, path=path, spec=spec, devices=[""])
