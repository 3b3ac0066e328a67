"""Reads `only_if = { KIND = NAME, ... }` into a table of that kind."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from adbgate._util import tomlfile
from adbgate._util.nearest import nearest
from adbgate._util.text import shorten
from adbgate.spec.attempt import may_act
from adbgate.spec.kind import BundledKind, Kind, PresenceKind, Windowed
from adbgate.spec.kinds.property import PropertyCheck
from adbgate.spec.labels import keys_of, label_keys
from adbgate.spec.registry import bundled_kind, table_names

EXAMPLE = '{ property = "ro.build.type", equals = "userdebug" }'
_DOES_NOT_WAIT = "a condition does not wait: wait in a check before this table"
_NOT_IN_A_CONDITION = {
    "title": "it belongs to the table, outside only_if",
    "within": _DOES_NOT_WAIT,
    "only_if": "a table has one condition",
}
_NOR_IN_A_BUNDLED_ONE = {
    "stable_for": _DOES_NOT_WAIT,
    "if_missing": "a missing thing makes the table N/A, and for a missing value there is 'default'",
    "allow_gaps": "a line that was lost would switch the table off",
}


class PropertyCondition(PropertyCheck):
    """A system property's value. Unlike a check, it may equal "", by `default = ""`."""

    reads_as_unset = {}


class BadCondition(ValueError):
    """Its arguments are the problems of an `only_if`, each as `KEY: what is wrong`."""


def read_condition(given: object, own_kinds: Mapping[str, type[Kind]], folder: Path) -> Kind:
    """Return the table that the value of an `only_if` stands for, or raise BadCondition."""
    if not isinstance(given, dict):
        raise BadCondition(f"only_if: should be one table, such as {EXAMPLE}")
    name = _kind_named_in(given, own_kinds)
    kind, keys = _kind(name, own_kinds), dict(given)
    value, name_key = keys.pop(name), key_for_the_name(kind)
    objection = objection_to(kind, keys)
    if objection:
        raise BadCondition(f"only_if.{name}: cannot be a condition, as {objection}")
    problems = list(_wrong_keys(kind, keys))
    if value is not True:
        problems += _wrong_name(name, value, name_key, keys)
        keys[name_key] = value
    if problems:
        raise BadCondition(*problems)
    try:
        return kind.model_validate(keys, context=folder)
    except ValidationError as error:
        found = tomlfile.problems(error, kind)
        raise BadCondition(*(f"only_if, as a [[{name}]]: {problem}" for problem in found)) from None


def _kind(name: str, own_kinds: Mapping[str, type[Kind]]) -> type[Kind]:
    """Return the kind of this name. `property` is always the system's, as before there were others."""
    return PropertyCondition if name == "property" else own_kinds.get(name) or bundled_kind(name)


def _kind_named_in(given: dict[str, Any], own_kinds: Mapping[str, type[Kind]]) -> str:
    """Return the key that is the kind. Where several are kinds' names, it is the one that has the others."""
    known = [*table_names(), *own_kinds]
    names = [key for key in given if key in known]
    for name in names:
        if set(names) - {name} <= set(keys_of(_kind(name, own_kinds))):
            return name
    if names:
        raise BadCondition(f"only_if: takes one kind, and has {' and '.join(map(repr, names))}")
    close = [name for key in list(given)[:10] for name in nearest(shorten(key), known, most=1)]
    advice = f"did you mean '{close[0]}'?" if close else f"write it as {EXAMPLE}"
    raise BadCondition(f"only_if: names no kind; {advice}")


def objection_to(kind: type[Kind], keys: Mapping[str, Any]) -> str:
    """Return why a table of this kind, with these keys, cannot be a condition, or ""."""
    # Unvalidated, so that nobody mends the keys of a kind that is then refused.
    table = kind.model_construct(**{key: keys[key] for key in kind.model_fields if key in keys})
    if not isinstance(table, BundledKind):
        return "it may act; if it only looks, set `acts = False` on its class" if may_act(table) else ""
    if table.makes_a_change or not table.only_looks:
        return "it may change the device, and a condition only looks"
    return "it watches for faults, and a fault must not switch a table off" if table.seeks_faults else ""


def key_for_the_name(kind: type[Kind]) -> str:
    """Return the key for which NAME stands: `name`, or else the kind's first required key, or its first."""
    is_bundled = issubclass(kind, BundledKind)
    shared = {*PresenceKind.model_fields, *Windowed.model_fields} if is_bundled else Kind.model_fields
    own = {field.alias or key: field for key, field in kind.model_fields.items() if key not in shared}
    if issubclass(kind, BundledKind) and kind.named_by:
        return kind.named_by
    return min(own, key=lambda key: (key != "name", not own[key].is_required()), default="")


def barred_keys(kind: type[Kind]) -> dict[str, str]:
    """Return the keys of a table that a condition of this kind cannot have, each with the reason."""
    labels = dict.fromkeys(label_keys(kind), _NOT_IN_A_CONDITION["title"])
    return labels | _NOT_IN_A_CONDITION | (_NOR_IN_A_BUNDLED_ONE if issubclass(kind, BundledKind) else {})


def _wrong_keys(kind: type[Kind], keys: Mapping[str, Any]) -> Iterator[str]:
    barred = barred_keys(kind)
    valid = [key for key in keys_of(kind) if key not in barred]
    for key in list(keys)[: tomlfile.MOST_PROBLEMS]:
        if key in barred:
            yield f"only_if.{key}: cannot stand here: {barred[key]}"
        elif key not in valid and kind.model_config.get("extra") == "forbid":
            yield f"only_if.{shorten(key, 80)}: {tomlfile.unknown(key, valid)}"


def _wrong_name(name: str, value: object, name_key: str, keys: Mapping[str, Any]) -> Iterator[str]:
    if not name_key:
        yield f"only_if.{name}: takes no name: write `{name} = true`"
    elif isinstance(value, bool | dict):
        yield f"only_if.{name}: takes its {name_key!r}, or true; its other keys stand beside it"
    elif name_key in keys:
        yield f"only_if.{name}: gives {name_key!r} already: take that key out, or write `{name} = true`"


def condition_schema(tables: Mapping[str, str]) -> dict[str, Any]:
    """Return the JSON Schema of `only_if`. `tables` has the reference to each bundled kind's own."""
    forms = []
    for name, reference in tables.items():
        kind = bundled_kind(name)
        if objection_to(kind, {}):
            continue
        keys = [key for key in keys_of(kind) if key not in barred_keys(kind)]
        properties: dict[str, Any] = {key: {"$ref": f"{reference}/properties/{key}"} for key in keys}
        properties[name] = {"anyOf": [properties[key_for_the_name(kind)], {"const": True}]}
        forms.append({"properties": properties, "required": [name], "additionalProperties": False})
    description = "The table applies only where this holds: { KIND = NAME }, with that kind's own keys."
    return {"description": description, "type": "object", "anyOf": forms}
