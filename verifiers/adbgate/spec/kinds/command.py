import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import Field

from adbgate._util.patterns import found, near_miss
from adbgate._util.text import quote, shorten
from adbgate.android.absence import doubt_absence
from adbgate.android.raw_commands import expecting, run_raw
from adbgate.device import Device
from adbgate.model.faults import Fault
from adbgate.model.finding import Finding, passed
from adbgate.session.query import ANY_EXIT_CODE, whole_answer
from adbgate.spec.fields import Command, Pattern, Seconds, Text
from adbgate.spec.kind import BundledKind, first_of, mismatch

SHOWN_LINES = 10


class CommandCheck(BundledKind):
    """The status and output of a shell command."""

    acts = True

    run: Command
    """A line for the device's shell, or a list of words that reach the command as they are."""
    exit_code: Annotated[int, Field(ge=0, le=255)] = 0
    stdout_equals: Text | None = None
    """All of the output, less its final newline."""
    stdout_matches: Pattern | None = None
    stdout_lacks: Pattern | None = None
    stderr_matches: Pattern | None = None
    """To expect a missing program or service, spell out the complaint, such as "Can't find service"."""
    timeout: Seconds | None = None
    """In place of --query-timeout."""

    def subject(self) -> str:
        line = self.run if isinstance(self.run, str) else " ".join(self.run)
        return f"command `{shorten(' '.join(line.split()), 80)}`"

    def check(self, device: Device) -> Finding:
        whole = re.escape((self.stdout_equals or "").strip())
        is_expected = expecting([self.exit_code], whole, self.stdout_matches, self.stderr_matches)
        answer = run_raw(device.probe, self.run, whole_answer, ANY_EXIT_CODE, self.timeout, is_expected)
        missed = self.stdout_lacks and near_miss(self.stdout_lacks, answer.stdout.replace("\r\n", "\n"))
        if missed:
            doubt_absence(device.probe, missed.slip, missed.line)
        return first_of(device.probe, self._findings(answer.exit_code, answer.stdout, answer.stderr))

    def _findings(self, status: int, output: str, stderr: str) -> Iterator[Finding]:
        stdout = output.replace("\r\n", "\n")
        seen = quote(stdout.removesuffix("\n"))
        details = tuple((output + stderr).split("\n", SHOWN_LINES)[:SHOWN_LINES])
        details = tuple(shorten(line) for line in details if line)
        wrong = partial(mismatch, "gave", details=details)
        if status != self.exit_code:
            yield wrong(f"exit status {self.exit_code}", f"exit status {status}")
        if self.stdout_equals is not None and stdout not in (self.stdout_equals, self.stdout_equals + "\n"):
            yield wrong(quote(self.stdout_equals), seen)
        if self.stdout_matches and not found(self.stdout_matches, stdout):
            yield wrong(f"a match for /{self.stdout_matches}/", seen)
        if self.stdout_lacks and found(self.stdout_lacks, stdout):
            finding = wrong(f"no match for /{self.stdout_lacks}/", seen)
            lines = [line for line in dict.fromkeys(stdout.split("\n")) if found(self.stdout_lacks, line)]
            # A known failure may quote the result's own words, where they tell of one fault.
            said = finding.message if len(lines) == 1 else ""
            faults = (Fault(said or f'gave "{line}"', (line,), finding.expected) for line in lines)
            yield replace(finding, faults=tuple(faults))
        if self.stderr_matches and not found(self.stderr_matches, stderr):
            yield wrong(f"a match for /{self.stderr_matches}/ on stderr", quote(stderr))
        output_checked = any(key.startswith("std") for key in self.given())
        yield passed(f"exited {status}" + (" with the expected output" if output_checked else ""))
