"""Writes the files that a handoff cannot copy: waivers from the record, and pytest's settings alone."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from adbgate._util.tomltext import to_toml
from adbgate.model.record import Waiver
from adbgate.model.waivers import DenialRule


def waivers_as_toml(waivers: Iterable[Waiver]) -> str:
    """Return the text of a file for --waivers."""
    tables = []
    for waiver in waivers:
        keys: dict[str, Any] = {"process": waiver.process, "check": waiver.check, "reason": waiver.reason}
        keys |= {"known_failure": waiver.known_failure, "fails_with": waiver.fails_with}
        if waiver.denials:
            rules = [DenialRule.from_stored(text) for text in waiver.denials]
            keys["denial"] = {"domain": rules[0].domain, "type": rules[0].type, "tclass": rules[0].tclass}
            keys["denial"]["permissions"] = [rule.permission for rule in rules]
        given = {key: value for key, value in keys.items() if value}
        tables.append(given | {"expires": date.fromisoformat(waiver.expires)})
    return to_toml({"waiver": tables})


def settings_as_file(name: str, settings: Mapping[str, Any]) -> str:
    """Return the text of the ini file `name` with only pytest's section. The rest may be private."""
    if name == "pyproject.toml":
        return to_toml({"tool": {"pytest": {"ini_options": settings}}})
    if name.endswith(".toml"):
        return to_toml({"pytest": settings})
    values = {key: str(value).replace("\n", "\n    ") for key, value in settings.items()}
    lines = "".join(f"{key} = {value}\n" for key, value in values.items())
    return f"[{'tool:pytest' if name.endswith('.cfg') else 'pytest'}]\n{lines}"
