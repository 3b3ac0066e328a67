import json
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator

from adbgate._util.patterns import found
from adbgate._util.text import quote, shorten
from adbgate.android.app_functions import DEFAULT_TIMEOUT, SERVICE, Execution, app_functions, check_id, offers
from adbgate.android.flags import enabled_or_disabled
from adbgate.android.services import service_check
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed
from adbgate.spec.fields import Pattern, Seconds, Text
from adbgate.spec.kind import PresenceKind, first_of, mismatch, unsure


def _is_json(value: Any) -> Any:
    """Return the value. Raise ValueError unless it can be sent as JSON."""
    try:
        text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("cannot hold a date, a time, inf or nan, which JSON lacks") from None
    if len(text) > 10_000:
        raise ValueError("is longer than 10,000 characters as JSON")
    return value


Id = Annotated[Text, AfterValidator(check_id)]


class AppFunctionCheck(PresenceKind):
    """A package publishes an app function. With no keys: the device can list its app functions."""

    always_asks = [service_check(SERVICE)]
    naming = ("package", "function")
    named_by = "function"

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

    def _refuse_bad_input(self) -> None:
        if self.given() and not (self.package and self.function):
            raise ValueError("needs both 'package' and 'function'")
        keys = sorted(self.given() & {"returns", "result_matches", "timeout"})
        if not self.acts and keys:
            raise ValueError(f"'{keys[0]}' needs 'parameters'; for none, write 'parameters = {{}}'")
        if self.acts and not self.enabled:
            raise ValueError("'parameters' cannot go with 'enabled = false'")

    def subject(self) -> str:
        return f"app function {self.package} {self.function}" if self.package else "app functions"

    def check(self, device: Device) -> Finding:
        if not device.service(SERVICE).registered:
            why = f"the service {SERVICE} is not registered"
            failure = failed(f"unavailable: {why}", expected="registered", seen=why, cause=Cause.MISSING)
            return unsure(failure, f"cannot be looked for: {why}") if self.absent else failure
        if self.package is None or self.function is None:
            return passed(f"listed: {sum(map(len, app_functions(device.probe).values()))} published")
        function = device.app_function(self.package, self.function)
        decided = self.presence(function.published, "published", "not published")
        if decided:
            return decided
        expected = enabled_or_disabled(self.enabled)
        # Android refuses to execute a disabled function, so a normal return is proof enough.
        if (not self.acts or offers(device.probe, "is-enabled")) and function.enabled != self.enabled:
            return mismatch("", expected, enabled_or_disabled(function.enabled))
        if self.parameters is None:
            return passed(f"published and {expected}")
        return first_of(device.probe, self._findings(function.execute(self.parameters, self.timeout)))

    def _findings(self, execution: Execution) -> Iterator[Finding]:
        if execution.error:
            seen = shorten(" ".join(execution.error.split()), 300)
            yield failed(f"failed: {seen}", expected="a normal return", seen=seen)
            return
        seen = shorten(_json(execution.returned), 200)
        wanted = _as_printed(self.returns)
        if self.returns is not None and not _same(wanted, execution.returned):
            yield mismatch("returned", shorten(_json(wanted), 200), seen)
        whole = _json(execution.result)
        if self.result_matches and not found(self.result_matches, whole):
            yield mismatch("gave", f"a match for /{self.result_matches}/", quote(whole))
        yield passed(f"returned {seen}")


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _as_printed(value: object) -> list[object]:
    """Return a value as the device prints it: one value and a list of one are both a list."""
    return [
        {key: _as_printed(inner) for key, inner in item.items()} if isinstance(item, dict) else item
        for item in (value if isinstance(value, list) else [value])
    ]


def _same(wanted: object, seen: object) -> bool:
    """Compare as == does, except that true is not 1."""
    if isinstance(wanted, list) and isinstance(seen, list):
        return len(wanted) == len(seen) and all(map(_same, wanted, seen))
    if isinstance(wanted, dict) and isinstance(seen, dict):
        return wanted.keys() == seen.keys() and all(_same(wanted[key], seen[key]) for key in wanted)
    return wanted == seen and isinstance(wanted, bool) == isinstance(seen, bool)
