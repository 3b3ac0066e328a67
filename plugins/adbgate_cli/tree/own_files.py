"""Hashes a feature's folder and suite. The hook imports this: keep it to the standard library."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.stored import read_at_most
from adbgate.run.folders import files_in, hash_of_data, included_by, is_recording, is_toml
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import LARGEST, Verified


def own_files(feature: Feature) -> dict[str, str]:
    """Return the SHA-256 of the feature's build.toml, checks and data, by their paths from the root."""
    files = (file for file in files_in(feature.folder, set()) if file.suffix != ".md")
    return {
        str(file.relative_to(feature.root)): hash_of_data(file) for file in files if not is_recording(file)
    }


def suite_labels(feature: Feature) -> set[str]:
    """Return the files that the specs include or that the last PASS rested on. They may lie anywhere."""
    specs = set(filter(is_toml, files_in(feature.folder, set())))
    included: set[Path] = set()
    while specs:
        specs = {file for spec in specs for file in included_by(spec)} - included
        included |= specs
    labels = {os.path.relpath(file, feature.folder.resolve()) for file in included}
    with suppress(Refused, OSError, ValueError, LookupError, TypeError, RecursionError):
        verified = Verified.load(feature)
        if verified:
            evidence = json.loads(read_at_most(feature.root / verified.report / "evidence.json", LARGEST))
            labels.update(map(str, evidence["suite"]["files"]))
    return labels


def hashes_of(feature: Feature, labels: Iterable[str]) -> dict[str, str]:
    """Return the present hash of each of these labels of the feature's suite."""
    from adbgate.run.loaded import hash_again  # A prompt has no need of it.

    root = feature.folder.resolve()
    return {label: hash_again(label, root) for label in labels}
