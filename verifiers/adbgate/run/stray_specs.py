"""Finds the files that were written as specs, and that the listing of a folder does not take."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from adbgate._util.nearest import nearest
from adbgate._util.refusal import Refused
from adbgate.run.folders import (
    OF_OTHER_TOOLS,
    ONLY_IN_PROFILES,
    document_of,
    holds,
    is_spec,
    is_surely_a_profile,
    is_toml,
)
from adbgate.spec import kinds

_MISTYPED_ENDINGS = (".tml", ".tom", ".tmol", ".tolm", ".toml ")
_ABOVE_THE_TABLES = {"name", "description", "format_version", "kinds", "waiver"}
_TO_INCLUDE = ("include", "import", "imports")
_OTHER_WORDS = {
    "action": "do",
    "cmd": "command",
    "do": "do",
    "logcat": "log",
    "pkg": "package",
    "proc": "process",
    "prop": "property",
    "shell": "command",
    "svc": "service",
    "sysprop": "property",
}
"""By a word that is too far from a table's name for `nearest`, that name."""


def is_stray_spec(file: Path) -> bool:
    """Return whether a file that is no part of the suite shows that it was meant to be."""
    if file.name.lower().endswith(_MISTYPED_ENDINGS):
        return is_spec(file)
    if not is_toml(file) or OF_OTHER_TOOLS.fullmatch(file.name) or file.name == "taplo.toml":
        return False
    document = document_of(file)
    if document is None:
        return holds(file, r"(?i)^[^#\w\n]{0,40}(includes?\W[\s\S]{0,200}\.toml|\[\[do\])")
    tables = list(_tables_in(document))
    if ONLY_IN_PROFILES & set(document).union(*(table for _, table, _ in tables)):
        return False
    if "name" in document and document.keys() <= _ABOVE_THE_TABLES - {"waiver"}:
        return True
    resembles = _includes_specs(document) or any(_is_nearly_a_check(*each) for each in tables)
    return resembles and not is_surely_a_profile(file, document)


def what_is_wrong(file: Path) -> str:
    """Return why the file cannot run as a spec."""
    from adbgate.spec.loading import load_spec

    try:
        has_checks = bool(load_spec(file).checks)
    except Refused as error:
        return str(error).partition("\n")[0].replace(f"{file.parent}/", "")
    return "its name, and each that it includes, must end in .toml" if has_checks else "it holds no check"


def _includes_specs(document: dict[str, Any]) -> bool:
    """Return whether it has a key such as `include`, and that is not another tool's list of patterns."""
    keys = {key for key in document if key in _TO_INCLUDE or nearest(key[:100], ["include"])}
    keys -= {"exclude", "excludes"}
    names = [Path(text) for key in keys for text in _texts_in(document[key])]
    are_patterns = names and all("*" in name.name and name.suffix for name in names)
    if keys and document.keys() - keys <= _ABOVE_THE_TABLES and not are_patterns:
        return True
    # Below a [[waiver]], the key belongs to that table.
    waivers = [table for path, table, _ in _tables_in(document) if path == ("waiver",)]
    names += [Path(text) for table in waivers for text in _texts_in(table.get("include"))]
    return any(map(is_toml, names))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _tables_in(
    table: dict[str, Any], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], dict[str, Any], bool]]:
    """Yield each table down to the third level, with its keys from the top, and whether it is in a list."""
    for key, value in table.items() if len(path) < 3 else ():
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, dict):
                yield (*path, key), inner, isinstance(value, list)
                yield from _tables_in(inner, (*path, key))


def _is_nearly_a_check(path: tuple[str, ...], table: dict[str, Any], is_listed: bool) -> bool:
    """Return whether the table's name suggests a kind, and all its keys suit that kind."""
    word, keys = path[0].lower().removesuffix("s"), set(table)
    if path[1:]:  # [[panel.service]] or [service.panel]
        names = [name for name in kinds.names() if name == path[-1 if is_listed else -2]]
    elif word in ("check", "test"):  # [[check]] with kind = "service"
        names = [name for name in kinds.names() if name in (table.get("kind"), table.get("type"))]
        keys -= {"kind", "type"}
    elif word in _OTHER_WORDS:
        names = [_OTHER_WORDS[word]]
    else:
        names = [path[0]] if path[0] in kinds.names() else nearest(path[0][:100], kinds.names())
    return bool(keys) and any(_suit(keys, name, with_typos=is_listed) for name in names)


def _suit(keys: set[str], kind: str, *, with_typos: bool) -> bool:
    from adbgate.spec.labels import label_keys
    from adbgate.spec.registry import bundled_kind

    model = bundled_kind(kind)
    fields = {*model.model_fields, *label_keys(model), "only_if"}
    return all(key in fields or (with_typos and nearest(key[:100], fields)) for key in keys)
