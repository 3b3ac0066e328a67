"""Collects specs in a session that is no verification, where their tables are listed and never run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from adbgate._util.refusal import Refused
from adbgate.run.folders import is_spec
from adbgate.run.suite import SuiteFiles, gather
from pytest_adbgate.left_alone import named_paths

_SUITE = pytest.StashKey[SuiteFiles | None]()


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
        if _SUITE not in config.stash:
            config.stash[_SUITE] = None  # A refusal is shown once.
            config.stash[_SUITE] = gather(named_paths(config), config.getini("python_files"))
    except Refused as error:
        return RefusedSpec.from_parent(parent, path=path, why=str(error))
    suite = config.stash[_SUITE]
    spec = (suite.specs.get(path) or suite.specs.get(path.resolve())) if suite else None
    if spec is None:
        return None
    from pytest_adbgate.specs import SpecFile

    return SpecFile.from_parent(parent, path=path, spec=spec, devices=[""])
