"""Adds to a feature's build.toml what its changed files need, and drops nothing that is there."""

import os
import posixpath
import shlex
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import tomlkit

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused
from adbgate._util.text import some_of
from adbgate._util.writing import copy_file, replacing_with_same_mode
from adbgate_cli.tree import modules
from adbgate_cli.tree.carriers import Tracer
from adbgate_cli.tree.landing import changes_to_land, obstacle_to_a_push
from adbgate_cli.tree.layout import Feature, configured_out_dir
from adbgate_cli.tree.recipe import Recipe, artifact_path, load_recipe
from adbgate_cli.tree.records import Reference
from adbgate_cli.tree.sources import sources_of
from adbgate_cli.tree.unpushable import unpushable_artifacts

USUAL_LUNCH = "aosp_cf_x86_64_phone-trunk_staging-userdebug"
_NAME = "build.toml"
_BOM = "\ufeff"


class Draft(NamedTuple):
    """A build.toml for the changed files."""

    text: str
    added: list[str]
    """The new targets and device paths."""
    remarks: list[str]
    """What the draft cannot settle, each with its remedy."""


def draft_recipe(feature: Feature) -> Draft:
    """Return the feature's build.toml with the targets and artifacts that it lacks, or raise Refused."""
    text, recipe = _read(feature)
    keep_a_copy(feature)
    changes = changes_to_land(feature, sources_of(feature), Reference.load(feature), recipe)
    if not changes.to_prove:
        raise Refused(f"{feature.name} has no changed file to build: make your change first")
    known = modules.Modules(_product_folder(feature.root, recipe))
    pushed = [each.device_path for each in recipe.artifact if each.device_path]
    carriers: dict[str, str] = {}
    unsettled = defaultdict(list)
    tracer = Tracer(known, feature.root, set(pushed))
    for path in changes.to_prove:
        traced = tracer.trace(path)
        obstacle = obstacle_to_a_push(traced)
        if not obstacle:
            carriers |= traced.carriers
        elif path not in changes.verified:
            unsettled[obstacle].append(path)
    remarks = [f"{some_of(paths)}: {why}" for why, paths in unsettled.items()] + unpushable_artifacts(pushed)

    targets = sorted(set(carriers.values()) - known.built_by(recipe.targets))
    paths = {posixpath.normpath(each.path) for each in recipe.artifact}
    artifacts = []
    for file in sorted(carriers.keys() - pushed):
        path = artifact_path(known.product, file)
        if path in paths:
            remarks.append(f"the [[artifact]] {path} needs the device_path {file}")
        else:
            artifacts.append({"path": path, "device_path": file})
    added = [*targets, *(each["device_path"] for each in artifacts)]
    return Draft(_extended(text, targets, artifacts), added, remarks)


def write_draft(feature: Feature, draft: Draft) -> None:
    """Replace build.toml, or the file that it links to. Its mode, BOM and line ends stay."""
    file = Path(os.path.realpath(feature.folder / _NAME))
    try:
        old = file.read_bytes().decode()
        line_end = next((end for end in ("\r\n", "\r") if end in old), "\n")
        new = (_BOM if old.startswith(_BOM) else "") + draft.text.replace("\n", line_end)
        with replacing_with_same_mode(file) as replacement:
            replacement.write(new.encode())
    except OSError as error:
        raise Refused(f"{file}: cannot be written: {error.strerror}; it is as it was") from None
    keep_a_copy(feature)


def keep_a_copy(feature: Feature) -> None:
    """Copy a sound build.toml to the feature's records, for the day when a shell's `>` empties it."""
    with suppress(OSError):
        feature.state.mkdir(parents=True, exist_ok=True)
        copy_file(feature.folder / _NAME, feature.state / _NAME, 0o666)


def _read(feature: Feature) -> tuple[str, Recipe]:
    """Return the text of build.toml and what it says. Raise Refused if it is missing, empty or faulty."""
    file, copy = feature.folder / _NAME, feature.state / _NAME
    way_back = (
        f"`{shlex.join(['cp', str(copy), str(file)])}` brings back the last one that was built or drafted"
        if copy.is_file()
        else f'bring it back, or begin it with a line such as lunch = "{USUAL_LUNCH}"'
    )
    if not os.path.lexists(file):
        raise Refused(f"{file}: no such file; {way_back}")
    text = tomlfile.read_text(file)
    if not text.strip():
        raise Refused(
            f"{file}: is empty, as after `--draft >build.toml`; {way_back}. Then use `--draft --write`"
        )
    return text, load_recipe(feature, full=True)


def _extended(text: str, targets: list[str], artifacts: list[dict[str, str]]) -> str:
    """Return the TOML text with further targets and artifacts, and with its comments and layout."""
    document = tomlkit.parse(text if text.endswith("\n") else f"{text}\n")
    if targets:
        document.setdefault("targets", []).extend(targets)
    if isinstance(document.get("artifact"), tomlkit.items.Array):
        for artifact in artifacts:
            table = tomlkit.inline_table()
            table.update(artifact)
            document["artifact"].append(table)
        return document.as_string()
    return document.as_string() + "".join(f"\n{tomlkit.dumps({'artifact': [each]})}" for each in artifacts)


def _product_folder(root: Path, recipe: Recipe) -> Path:
    """Return the product folder of build.toml's artifacts, or else this shell's, or else the newest."""
    products = root / configured_out_dir(root) / "target/product"
    for artifact in recipe.artifact:
        _, found, rest = artifact.path.partition("/target/product/")
        if found and (products / rest.split("/")[0]).is_dir():
            return products / rest.split("/")[0]
    files = list(products.glob(f"*/{modules.NAME}"))
    if not files:
        raise Refused(f"there is no {modules.NAME} in {configured_out_dir(root)}: {modules.REMAKE}")
    chosen = Path(os.environ.get("ANDROID_PRODUCT_OUT", "")).name
    return max(files, key=lambda file: (file.parent.name == chosen, file.stat().st_mtime)).parent
