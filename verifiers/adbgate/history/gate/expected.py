"""The suite that a gate asks for, worked out from its files. No test is imported, and so no pytest."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate.model.record import Record, Waiver
from adbgate.run import bundled, suite
from adbgate.run.source_tests import decorated, defined_in


@dataclass(frozen=True)
class ExpectedSuite:
    name: str
    hashes: dict[str, str]
    baseline: tuple[str, ...]
    own: tuple[str, ...]
    """A Python test is here without its parameters."""
    open_files: frozenset[str]
    """The labels of users' Python files, which may make more tests than their source shows."""
    waivers: tuple[Waiver, ...]

    def differences(self, record: Record) -> Iterator[str]:
        ran = record.suite
        if ran.name != self.name:
            yield f"is {ran.name or 'unknown'}, not {self.name}"
        elif changed := sorted({label for label, _ in ran.files.items() ^ self.hashes.items()}):
            yield f"has changed since the run: {_some(changed)}"
        else:
            yield from self._other_checks(record)
            for waiver in record.waivers:
                if not waiver.from_option and replace(waiver, covered=[]) not in self.waivers:
                    yield f"does not hold the waiver {waiver.id}"

    def _other_checks(self, record: Record) -> Iterator[str]:
        required, known = record.suite.required, (*self.baseline, *self.own)
        made = {check_id for check_id in required if check_id.partition("::")[0] in self.open_files}
        present = {*required, *map(_without_parameters, made)}
        if lacking := [check_id for check_id in known if check_id not in present]:
            yield f"has checks that the run did not require: {_some(lacking)}"
        elif extra := sorted(set(required) - made - set(known)):
            yield f"lacks checks that the run required: {_some(extra)}"
        elif set(record.suite.own) != set(required) - set(self.baseline):
            yield "has other checks of its own than the run says"


def expected_suite(words: Sequence[str], cwd: Path) -> ExpectedSuite:
    """`words` are as `adbgate verify` takes them. None means the default suite."""
    if narrowed := [word for word in words if "::" in word]:
        raise Refused(visible(f"--suite takes a whole suite, not one test: {narrowed[0]}"))
    files = suite.gather(
        [suite.locate(word, cwd) for word in words] or [bundled.BUNDLED[bundled.DEFAULT].path]
    )
    opening = suite.label(bundled.BASELINE_FILE, bundled.FOLDER)
    tests = defined_in(ast.parse(bundled.BASELINE_FILE.read_bytes()).body)
    baseline = tuple(f"{opening}::{name}" for name, test in tests if decorated(test, "baseline=True"))
    checks = []
    for path, label in files.checks.items():
        spec = files.specs.get(path)
        names = [visible(check.name) for check in spec.checks] if spec else _in_source(path)
        checks += [f"{label}::{name}" for name in names]
    return ExpectedSuite(
        name=files.name,
        hashes=files.hashes,
        baseline=baseline,
        own=tuple(check_id for check_id in checks if check_id not in baseline),
        open_files=frozenset(
            label
            for path, label in files.checks.items()
            if not (path in files.specs or suite.is_bundled(path))
        ),
        waivers=tuple(files.waivers(())),
    )


def _in_source(path: Path) -> list[str]:
    source = path.read_bytes()
    # With these, only an import can tell which of its functions are tests.
    if b"__test__" in source or b"abstractmethod" in source:
        return []
    try:
        return [name for name, _ in defined_in(ast.parse(source).body)]
    except (SyntaxError, ValueError):
        return []  # No run of this file can have passed.


def _without_parameters(check_id: str) -> str:
    file, _, test = check_id.partition("::")
    return f"{file}::{test.partition('[')[0]}"


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
