"""Writes anew the files of which a record holds the meaning, but no hash of the bytes."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from adbgate.model.record import Waiver


def waivers_as_toml(waivers: Iterable[Waiver]) -> str:
    """A file for --waivers."""
    tables = []
    for waiver in waivers:
        keys: dict[str, Any] = {"process": waiver.process, "check": waiver.check, "reason": waiver.reason}
        keys |= {"known_failure": waiver.known_failure, "fails_with": waiver.fails_with}
        if waiver.denials:
            domain, kind, tclass, *_ = [*waiver.denials[0].replace(":", " ").split(), "", "", ""]
            permissions = [denial.rpartition(" ")[2] for denial in waiver.denials]
            keys["denial"] = {"domain": domain, "type": kind, "tclass": tclass, "permissions": permissions}
        given = {key: value for key, value in keys.items() if value}
        tables.append(f"[[waiver]]\n{_toml_lines(given)}expires = {waiver.expires}\n")
    return "\n".join(tables)


def settings_as_file(name: str, settings: Mapping[str, Any]) -> str:
    """A file called `name` with pytest's section alone: the rest of the project's file may be private."""
    if name.endswith(".toml"):
        table = "tool.pytest.ini_options" if name == "pyproject.toml" else "pytest"
        return f"[{table}]\n{_toml_lines(settings)}"
    values = {key: str(value).replace("\n", "\n    ") for key, value in settings.items()}
    lines = "".join(f"{key} = {value}\n" for key, value in values.items())
    return f"[{'tool:pytest' if name.endswith('.cfg') else 'pytest'}]\n{lines}"


def _toml_lines(table: Mapping[str, Any]) -> str:
    return "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in table.items())


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    # JSON's strings, numbers and lists are TOML's too, but for this one control character.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
