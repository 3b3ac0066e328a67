import shlex
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, Field

from adbgate._util.text import shorten
from adbgate.android.as_faults import faults_of_each
from adbgate.android.instrumentation import CaseResult, check_arguments, check_runner
from adbgate.device import INSTRUMENTATION_SECONDS, Device
from adbgate.model.faults import Fault
from adbgate.model.finding import Finding, failed, passed
from adbgate.spec.fields import Natural, Seconds, Text
from adbgate.spec.kind import BundledKind


class InstrumentationCheck(BundledKind):
    """An installed test package runs: at least one test passes, and none fails."""

    acts = True
    makes_a_change = True

    component: Annotated[Text, AfterValidator(check_runner)]
    """PACKAGE/RUNNER, or the package alone when it has one runner."""
    args: dict[str, Text] = Field(default={})
    """For the runner, each passed with -e, such as { class = "org.example.PanelTest" }."""
    user: Natural | None = None
    """In place of the current user."""
    min_passed: Annotated[int, Field(ge=1)] = 1
    """How many tests must pass. One that is ignored, or whose assumption fails, does not count."""
    timeout: Seconds = INSTRUMENTATION_SECONDS
    """For the whole run."""

    def _refuse_bad_input(self) -> None:
        check_arguments(self.args)
        if sum(len(shlex.join(["-e", *pair]).encode()) + 1 for pair in self.args.items()) > 40_000:
            raise ValueError("'args' is too long for one command")

    def subject(self) -> str:
        only = f" {shorten(self.args['class'], 80)}" if "class" in self.args else ""
        return f"instrumentation {self.component.partition('/')[0]}{only}"

    def check(self, device: Device) -> Finding:
        run = device.instrumentation(self.component, args=self.args, user=self.user, timeout=self.timeout)
        failures_first = sorted(run.tests, key=lambda test: test.outcome not in ("failed", "did not finish"))
        details = tuple(map(_describe, failures_first))
        passes, failures = len(run.passes), run.failures
        seen = f"{passes} passed, {len(failures)} failed, {len(run.tests) - passes - len(failures)} skipped"
        if run.error:
            message = f"did not complete: {run.error}"
        elif failures:
            message = f"{seen}; the first failure is {shorten(failures[0].name)}"
        elif passes < self.min_passed:
            message = f"{seen}, expected at least {self.min_passed} to pass" if run.tests else "ran no tests"
        else:
            return replace(passed(seen), details=details)
        expected = f"a complete run with at least {self.min_passed} passed and 0 failed"
        faults = faults_of_each([run], " ".join(self.args.values()), message)
        if failures and passes + len(failures) < self.min_passed:
            faults += (Fault(f"{seen}, expected at least {self.min_passed} to pass", (seen,), expected),)
        return replace(failed(message, expected=expected, seen=seen, details=details), faults=faults)


def _describe(test: CaseResult) -> str:
    """Return one line of detail: a test's outcome, its name and the top of its stack."""
    why = test.stack.strip().partition("\n")[0]
    return shorten(f"{test.outcome}: {test.name}" + (f": {why}" if why else ""), 400)
