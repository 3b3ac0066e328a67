"""Reads a feature's build.toml."""

import os
import posixpath
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused
from adbgate.android.selinux import CONTEXT
from adbgate.spec.fields import Table, shaped
from adbgate_cli.tree.layout import Feature, configured_out_dir, inside

FORMAT_VERSION = 1


def _word(text: str) -> str:
    # An option such as `-n` would make `m` succeed without building.
    if not text.strip() or not text.isprintable() or text.startswith("-"):
        raise ValueError("should be a name on one line, not empty and not an option")
    return text


def _on_device(text: str) -> str:
    parts = text.split("/")
    if not text.isprintable() or len(parts) < 2 or parts[0] or {"", ".", ".."} & set(parts[1:]):
        raise ValueError("should be a file's absolute path, such as /system/framework/services.jar")
    return text


_Word = Annotated[str, AfterValidator(_word)]
_Id = Annotated[str, shaped(r"\w+", "a name or a number")]


class Artifact(Table):
    path: _Word
    device_path: Annotated[str, AfterValidator(_on_device)] | None = None
    mode: Annotated[str, shaped("0?[0-7]{3}", 'a mode in octal, such as "0755"')] | None = None
    owner: _Id | None = None
    group: _Id | None = None
    label: Annotated[str, shaped(CONTEXT, "a whole context, such as u:object_r:system_file:s0")] | None = None


class Recipe(Table):
    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)] = 1
    lunch: _Word
    targets: list[_Word] = []
    artifact: list[Artifact] = []
    not_built: list[_Word] = []
    """Patterns of source files, from the root, that are not meant to change any artifact."""
    other_products: list[_Word] = []
    """The products, besides the build's own, whose devices may be deployed to."""

    def to_be_built(self, paths: Iterable[str]) -> list[str]:
        """Return the source files that `not_built` does not cover."""
        return [path for path in paths if not any(fnmatchcase(path, each) for each in self.not_built)]


def load_recipe(feature: Feature, full: bool) -> Recipe:
    """Read and check the feature's build.toml, or raise Refused. A `full` build needs no targets."""
    file = feature.folder / "build.toml"
    document = tomlfile.parse(tomlfile.read_text(file), file)
    tomlfile.check_format_version(document, file, FORMAT_VERSION)
    try:
        recipe = Recipe.model_validate(document)
    except ValidationError as error:
        raise Refused("\n".join(f"{file}: {text}" for text in tomlfile.problems(error, Recipe))) from None
    if not full and not (recipe.targets and recipe.artifact):
        raise Refused(f"{file}: needs a target and an [[artifact]], unless the build is --full")
    seen = set()
    for number, artifact in enumerate(recipe.artifact, 1):
        place = f"{file}: artifact #{number}"
        if not _in_tree(feature.root, artifact.path):
            raise Refused(
                f"{place}.path: should be a relative path that stays inside the tree; out/ stands for OUT_DIR"
            )
        for path in filter(None, (posixpath.normpath(artifact.path), artifact.device_path)):
            if path in seen:
                raise Refused(f"{place}: {path} is listed twice")
            seen.add(path)
    return recipe


def artifact_path(product: Path, device_path: str) -> str:
    """Return the `path` of the artifact that a build lays out in this product folder for a device path."""
    return f"out/target/product/{product.name}{device_path}"


def _in_tree(root: Path, path: str) -> bool:
    # out/ is often a link to a larger disk.
    out = root / configured_out_dir(root)
    in_out = path.removeprefix("out/") if path.startswith("out/") else os.path.relpath(root / path, out)
    return inside(root, path) or inside(out, in_out)
