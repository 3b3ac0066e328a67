"""Reads the settings provider: its three tables, and DeviceConfig."""

import re
import shlex
from urllib.parse import quote as quote_in_url

from adbgate._util.names import check_word, slip_in
from adbgate._util.nearest import similar_names
from adbgate._util.text import quote
from adbgate.android.absence import doubt_absence
from adbgate.android.parsing import CMD_EXIT_CODES
from adbgate.android.properties import parse_property
from adbgate.model.errors import Garbled, NeedsRoot
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

NAMESPACES = ("system", "secure", "global")


def parse_stored(answer: Answer) -> str | None:
    """Return the value, or None when the device prints null for an unset one."""
    denial = re.search(r"SecurityException: (.+)", answer.stderr)
    if answer.exit_code and denial:
        raise NeedsRoot(f"may not be read by the shell: {quote(denial[1])}")
    if answer.exit_code or answer.stderr_bytes:
        raise Garbled(answer.complaint())
    value = parse_property(answer)
    return None if value == "null" else value


def parse_stored_names(answer: Answer) -> frozenset[str]:
    """Return the names in a list of NAME=VALUE lines.

    Use it only to diagnose: a list escapes nothing, so a line of a value can pose as an entry.
    """
    rows = (line.partition("=") for line in answer.lines())
    return frozenset(name for name, equals, value in rows if equals and value != "null")


def setting(probe: Probe, namespace: str, name: str, user: int | None) -> str | None:
    def elsewhere(probe: Probe) -> list[str]:
        names = {table: _names(probe, "settings", "list", *whose(user), table) for table in NAMESPACES}
        others = [table for table in NAMESPACES if table != namespace and name in names[table]]
        misplaced = [f"{name} is set in the {table} namespace" for table in others]
        return misplaced + similar_names(name, names[namespace])

    value = probe.ask(setting_query(namespace, check_word(name), user))
    if value is None:
        _rule_out_wildcards(probe, name)
        probe.evidence.likely_causes.append(elsewhere)
    return value


def device_config(probe: Probe, namespace: str, name: str) -> str | None:
    value = probe.ask(device_config_query(check_word(namespace), check_word(name)))
    if value is None:
        # A value that waits for the next boot is kept as NAMESPACE*NAME.
        _rule_out_wildcards(probe, namespace, name.replace("*", "", 1) if namespace == "staged" else name)
        probe.suggest(name, lambda probe: _names(probe, "device_config", "list", namespace))
    return value


def _rule_out_wildcards(probe: Probe, *names: str) -> None:
    """Note a doubt about an unset name that reads as a pattern. A real key may hold any sign."""
    for slip in filter(None, map(slip_in, names)):
        doubt_absence(probe, slip)


def _word(text: str) -> str:
    """Return the text. Raise ValueError if it is empty, or would be read as an option."""
    if not text or text.startswith("-"):
        raise ValueError(f"not a name: {text!r}")
    return text


def whose(user: int | None) -> list[str]:
    return ["--user", "current" if user is None else f"{user:d}"]


def setting_query(namespace: str, name: str, user: int | None) -> Query[str | None]:
    """Return the query for one setting. Raise ValueError for a namespace or a name that cannot be."""
    if namespace not in NAMESPACES:
        raise ValueError(f"not one of {', '.join(NAMESPACES)}: {namespace!r}")
    words = ["settings", "get", *whose(user), namespace, _word(name)]
    return Query(shlex.join(words), parse_stored, CMD_EXIT_CODES)


def device_config_query(namespace: str, name: str) -> Query[str | None]:
    words = ["device_config", "get", _word(namespace), _word(name)]
    return Query(shlex.join(words), parse_stored, CMD_EXIT_CODES)


def is_the_text_null(probe: Probe, namespace: str, name: str, user: int | None) -> bool:
    """Return whether a setting that reads as unset holds the text "null", which `settings` prints alike."""
    if not lists_as_null(probe, name, "settings", "list", *whose(user), namespace):
        return False
    uri = f"content://settings/{namespace}/{quote_in_url(name, safe='')}"
    words = ["content", "query", "--user", f"{user or 0:d}", "--uri", uri, "--projection", "value"]
    return probe.ask(Query(shlex.join(words), _parse_is_text))


def _parse_is_text(answer: Answer) -> bool:
    return answer.one_line(r"Row: 0 value=(null|NULL)|No result found\.", "one row").endswith("null")


def lists_as_null(probe: Probe, name: str, *words: str) -> bool:
    """Return whether the list that `words` print has this name, with `null` for its value."""

    def parse(answer: Answer) -> bool:
        lines = list(answer.lines())
        # Only the first line must be an entry: a value may have several.
        is_a_list = not lines or ("=" in lines[0] and answer.stdout_bytes.endswith(b"\n"))
        if answer.stderr_bytes or not is_a_list:
            raise Garbled(f"expected lines of NAME=VALUE; {Answer(b'', answer.stderr_bytes).complaint()}")
        return f"{name}=null" in lines

    query = Query(shlex.join(words), parse, private=True)
    return probe.can_ask(query) and probe.ask(query)


def _names(probe: Probe, *words: str) -> frozenset[str]:
    return probe.ask(Query(shlex.join(words), parse_stored_names, private=True))
