"""Finds what looks like checks of a suite, and would never run. A run and the gate both report it.

None of it changes the listing in `suite.py`, on which stored reports rest.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate.run.stray_specs import is_stray_spec, what_is_wrong
from adbgate.run.stray_tests import stray_tests
from adbgate.run.suite import SuiteFiles, inputs_in_source, label


def overlooked(files: SuiteFiles, collected: Mapping[Path, Collection[str]]) -> Iterator[tuple[str, str]]:
    """Yield each such place, as a label and perhaps a line, with the reason and the remedy.

    `collected` is as for `stray_tests`. The gate has none: it knows an edited test file by its hash.
    """
    for file in dict.fromkeys(file for spec in files.specs.values() for file in spec.empty_includes):
        yield label(file, files.root), "holds no check: fill it, or take it out of `include`"
    for file in filter(_is_broken_link, files.others):
        yield label(file, files.root), f"is a broken link to {os.readlink(file)}: mend it, or remove it"
    for file, line, why in stray_tests(files, files.others, collected):
        yield f"{label(file, files.root)}:{line}", why
    included = {file.resolve() for spec in files.specs.values() for file in spec.included}
    specs = {
        file for file in files.others if _is_readable_stray_spec(file) and file.resolve() not in included
    }
    if specs:  # One that the suite's Python names is that code's data.
        specs -= inputs_in_source(files.root, files.code, files.specs, files.project).data()
    for file in sorted(specs):
        yield label(file, files.root), f"looks like a spec, and never runs: {what_is_wrong(file)}"


def _is_broken_link(file: Path) -> bool:
    """Return whether it may have led to a folder or to Python. `latest` is the link among reports."""
    return (
        file.suffix in ("", ".py")
        and file.name != "latest"
        and file.is_symlink()
        and not os.path.exists(file)
    )


def _is_readable_stray_spec(file: Path) -> bool:
    with suppress(Refused):
        return is_stray_spec(file)
    return False
