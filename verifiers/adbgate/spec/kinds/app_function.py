"""[[app_function]]: the tool's sub-commands differ between builds, and it prints its errors on stdout."""

import json
import math
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from adbgate._util.nearest import similar_names
from adbgate._util.text import quote, shorten
from adbgate.android.services import SERVICES
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.errors import Garbled
from adbgate.model.finding import Finding, failed, passed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Queries, Query
from adbgate.session.truth import ambiguous
from adbgate.spec.fields import Name, Pattern, Seconds, found
from adbgate.spec.kind import PresenceKind

SERVICE = "app_function"
DEFAULT_TIMEOUT = 30
_RETURN_VALUE = "androidAppfunctionsReturnValue"
# A shell command's -1. `help` ends with it too.
_MINUS_ONE = 255
_RUNTIME = "AppFunctionRuntimeMetadata"

States = dict[str, bool | None]
"""Whether each function is enabled, by its id. None when the list does not say."""


@dataclass(frozen=True)
class Execution:
    error: str | None
    """None after a normal return."""
    result: dict[str, Any] = field(default_factory=dict)
    """The whole result. The device prints every value in it as a list."""

    def __bool__(self) -> bool:
        return self.error is None

    @property
    def returned(self) -> list[Any] | None:
        return None if self.error else self.result.get(_RETURN_VALUE) or []


def parse_help(answer: Answer) -> frozenset[str]:
    if (answer.stdout + answer.stderr).strip() == "No shell command implementation.":
        return frozenset()
    offered = frozenset(re.findall(r"^  ([a-z][a-z-]*)(?=\s)", answer.stdout, re.MULTILINE))
    if answer.stderr_bytes or "help" not in offered or not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled(f"expected a list of sub-commands, got {answer.complaint()}")
    return offered


def _object(answer: Answer) -> dict[str, Any]:
    try:
        value = json.loads(answer.stdout)
    except (ValueError, RecursionError):
        value = None
    if answer.exit_code or answer.stderr_bytes or not isinstance(value, dict):
        raise Garbled(f"expected a JSON object, got {answer.complaint()}")
    return value


def parse_list(answer: Answer) -> dict[str, States]:
    return {package: _states(package, entries) for package, entries in _object(answer).items()}


def _states(package: str, entries: object) -> States:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Garbled(f"expected a list of documents for {quote(package)}")
    states: States = {}
    for entry in entries:
        # A package's other documents, such as its data types, are listed among its functions.
        match _document(entry, "AppFunctionStaticMetadata"):
            case None:
                pass
            case {"functionId": [str(function)]} as static:
                states[function] = _state(static, _document(entry, _RUNTIME))
            case _:
                raise Garbled(f"a function of {quote(package)} has no functionId")
    return states


def _document(entry: dict[str, Any], schema: str) -> Any:
    """A schema's name ends in its package. A joined document is wrapped in that name a second time."""
    for key, value in entry.items():
        if key.partition("-")[0] == schema:
            return value.get(key, value) if isinstance(value, dict) else value or {}
    return None


def _state(static: Mapping[str, Any], runtime: object) -> bool | None:
    if not isinstance(runtime, dict):
        return None
    # At run time, 0 leaves the function as its package declares it, 1 enables it and 2 disables it.
    match runtime.get("enabled", [0]), static.get("enabledByDefault"):
        case [0], [bool(declared)]:
            return declared
        case [1 | 2 as chosen], _:
            return bool(chosen == 1)
    return None


def parse_enabled(answer: Answer) -> bool:
    return answer.one_line("true|false", "true or false") == "true"


def parse_execution(answer: Answer) -> Execution:
    if answer.stdout.startswith(("Error executing app function:", "Timed out", "Exception: ")):
        return Execution(answer.stdout.strip())
    result = _object(answer)
    if not all(value is None or isinstance(value, list) for value in result.values()):
        raise Garbled(f"expected a list for each value of the result, got {quote(answer.stdout)}")
    return Execution(None, result)


HELP = Query(f"cmd {SERVICE} help", parse_help, (0, _MINUS_ONE))
LIST = Query(f"cmd {SERVICE} list-app-functions", parse_list)


def offers(probe: Probe, sub_command: str) -> bool:
    return sub_command in probe.ask(HELP)


def _require(probe: Probe, sub_command: str, purpose: str) -> None:
    if not offers(probe, sub_command):
        raise probe.cannot_see(f"{purpose}: this build has no `cmd {SERVICE} {sub_command}`")


def app_functions(probe: Probe) -> dict[str, States]:
    """The current user's functions, by package."""
    _require(probe, "list-app-functions", "cannot be listed")
    return probe.ask(LIST)


@dataclass(frozen=True)
class AppFunction:
    package: str
    function: str
    published: bool
    _probe: Probe = field(repr=False, compare=False)
    _listed_state: bool | None = field(default=None, repr=False, compare=False)

    __bool__ = ambiguous("published", "enabled")

    @cached_property
    def enabled(self) -> bool:
        if not self.published:
            return False
        if not offers(self._probe, "is-enabled") and self._listed_state is not None:
            return self._listed_state
        _require(self._probe, "is-enabled", "published, but may or may not be enabled")
        return self._probe.ask(Query(self._command("is-enabled"), parse_enabled))

    def execute(self, parameters: Mapping[str, Any], timeout: float = DEFAULT_TIMEOUT) -> Execution:
        """Really runs it."""
        _require(self._probe, "execute-app-function", "cannot be executed")
        seconds = math.ceil(timeout)
        options = "--parameters", json.dumps(dict(parameters), allow_nan=False), "--timeout-duration"
        command = self._command("execute-app-function", *options, str(seconds))
        patience = seconds + self._probe.options.query_timeout
        return self._probe.ask(Query(command, parse_execution, (0, _MINUS_ONE), patience))

    def _command(self, sub_command: str, *options: str) -> str:
        which = "--package", self.package, "--function", self.function
        return shlex.join(["cmd", SERVICE, sub_command, *which, *options])


def app_function(probe: Probe, package: str, function: str) -> AppFunction:
    """One function of a package, for the current user."""
    listed = app_functions(probe)
    published = function in listed.get(package, ())
    if not published:
        name, others = (function, set(listed[package])) if package in listed else (package, set(listed))
        probe.evidence.likely_causes.append(lambda _: similar_names(name, others))
    return AppFunction(package, function, published, probe, listed.get(package, {}).get(function))


def _is_json(value: Any) -> Any:
    try:
        text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("cannot hold a date, a time, inf or nan, which JSON lacks") from None
    if len(text) > 10_000:
        raise ValueError("is longer than 10,000 characters as JSON")
    return value


Id = Annotated[Name, Field(max_length=500)]


class AppFunctionCheck(PresenceKind):
    """A package publishes an app function. With no keys: the device can list its app functions."""

    naming = ("package", "function")

    package: Id | None = None
    function: Id | None = None
    """Its id, such as org.example.notes.Notes#create."""
    enabled: bool = True
    parameters: Annotated[dict[str, Any], AfterValidator(_is_json)] | None = None
    """Execute it with these; {} for none. It must return without an error."""
    returns: Annotated[Any, AfterValidator(_is_json)] = None
    """The whole return value; [] for none. A single value equals a list of that one value."""
    result_matches: Pattern | None = None
    """A regular expression for the whole result, as one line of JSON."""
    timeout: Seconds = DEFAULT_TIMEOUT
    """For the execution."""

    @property
    def acts(self) -> bool:  # type: ignore[override]
        return self.parameters is not None

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.given() and not (self.package and self.function):
            raise ValueError("needs both 'package' and 'function'")
        if not self.acts and (keys := sorted(self.given() & {"returns", "result_matches", "timeout"})):
            raise ValueError(f"'{keys[0]}' needs 'parameters'; for none, write 'parameters = {{}}'")
        if self.acts and not self.enabled:
            raise ValueError("'parameters' cannot go with 'enabled = false'")
        return self

    def subject(self) -> str:
        return f"app function {self.package} {self.function}" if self.package else "app functions"

    def first_queries(self) -> Queries:
        return [SERVICES]

    def check(self, device: Device) -> Finding:
        if not device.service(SERVICE).registered:
            why = f"the service {SERVICE} is not registered"
            return failed(f"unavailable: {why}", expected="registered", seen=why, cause=Cause.MISSING)
        if self.package is None or self.function is None:
            return passed(f"listed: {sum(map(len, app_functions(device.probe).values()))} published")
        function = device.app_function(self.package, self.function)
        if decided := self.presence(function.published, "published", "not published"):
            return decided
        expected = _state_in_words(self.enabled)
        # Android refuses to execute a disabled function, so a normal return is proof enough.
        if (not self.acts or offers(device.probe, "is-enabled")) and function.enabled != self.enabled:
            seen = _state_in_words(function.enabled)
            return failed(f"{seen}, expected {expected}", expected=expected, seen=seen)
        if self.parameters is None:
            return passed(f"published and {expected}")
        return self._judge(function.execute(self.parameters, self.timeout))

    def _judge(self, execution: Execution) -> Finding:
        if execution.error:
            seen = shorten(" ".join(execution.error.split()), 300)
            return failed(f"failed: {seen}", expected="a normal return", seen=seen)
        seen = shorten(_json(execution.returned), 200)
        if self.returns is not None and not _same(wanted := _as_printed(self.returns), execution.returned):
            expected = shorten(_json(wanted), 200)
            return failed(f"returned {seen}, expected {expected}", expected=expected, seen=seen)
        if self.result_matches and not found(self.result_matches, whole := _json(execution.result)):
            expected = f"a match for /{self.result_matches}/"
            return failed(f"gave {quote(whole)}, expected {expected}", expected=expected, seen=quote(whole))
        return passed(f"returned {seen}")


def _state_in_words(enabled: bool) -> str:
    return "enabled" if enabled else "disabled"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _as_printed(value: object) -> list[object]:
    """The device does not tell one value from a list of one, and prints both as a list."""
    return [
        {key: _as_printed(inner) for key, inner in item.items()} if isinstance(item, dict) else item
        for item in (value if isinstance(value, list) else [value])
    ]


def _same(wanted: object, seen: object) -> bool:
    """As ==, except that true is not 1."""
    if isinstance(wanted, list) and isinstance(seen, list):
        return len(wanted) == len(seen) and all(map(_same, wanted, seen))
    if isinstance(wanted, dict) and isinstance(seen, dict):
        return wanted.keys() == seen.keys() and all(_same(wanted[key], seen[key]) for key in wanted)
    return wanted == seen and isinstance(wanted, bool) == isinstance(seen, bool)
