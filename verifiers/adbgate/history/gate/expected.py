"""Works out the suite that a gate asks for from its files, without importing a test or pytest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.text import some_of, visible
from adbgate.history.gate.earlier_releases import as_in_0_1, as_in_0_2
from adbgate.history.lining_up import NAMED_BY_TYPED_TEXT, TYPING, renamed
from adbgate.model.record import WRITTEN, Record, Suite, Waiver
from adbgate.run import bundled, suite
from adbgate.run.loaded import hash_again
from adbgate.run.overlooked import overlooked
from adbgate.run.source_tests import defined_in, may_hide_tests, parse, without_parameters
from adbgate.version import FIRST_RELEASE


@dataclass(frozen=True)
class ExpectedSuite:
    """What a report must say of its suite to pass the gate."""

    name: str
    hashes: dict[str, str]
    baseline: tuple[str, ...]
    own: tuple[str, ...]
    """A Python test is here without its parameters."""
    open_files: frozenset[str]
    """The labels of users' Python files, which may make more tests than their source shows."""
    waivers: tuple[Waiver, ...]
    tags: list[str]
    root: Path = Path()
    """The folder that labels are relative to."""
    any_name: bool = False
    """It is named after a folder, which another checkout may call something else."""
    overlooked: tuple[str, ...] = ()
    """The places in it that look like checks, and that no run collects."""

    def in_ids_of(self, ran: Suite) -> "ExpectedSuite":
        """Return it with the names that a run's ids give its files. The gate's copy may lie in no project."""
        names = {file.label: name for name, file in ran.check_files.items()}
        return replace(
            self,
            own=tuple(renamed(check_id, names) for check_id in self.own),
            open_files=frozenset(names.get(label, label) for label in self.open_files),
        )

    def is_suite_of(self, record: Record) -> bool:
        """Return whether the run was of this suite, if perhaps of another version of it."""
        ran = record.suite
        shares_checks = any(check_id in self.own for check_id in map(without_parameters, ran.own))
        return ran.name == self.name or (self.any_name and (shares_checks or not self._changed(record)))

    def _changed(self, record: Record) -> list[str]:
        """Return the labels of the files that are new, gone or edited since the run."""
        files = record.suite.files
        return sorted(
            {label for label, _ in files.items() ^ self.hashes.items() if files.get(label) != WRITTEN}
        )

    def differences(self, record: Record) -> Iterator[str]:
        """Yield how the run's suite differs from this one, in words that follow `suite`."""
        changed = self._changed(record)
        if not self.is_suite_of(record):
            yield f"is {record.suite.name or 'unknown'}, not {self.name}"
        elif changed:
            yield f"has changed since the run: {some_of(changed)}"
        elif self.overlooked:
            yield f"has checks that never run: {some_of(self.overlooked)}"
        else:
            yield from self._other_checks(record)
            for waiver in record.waivers:
                # Only running the code shows its marks, and the hashes have shown that it is the same.
                is_a_mark = waiver.from_mark and waiver.known_failure
                if not (waiver.from_option or is_a_mark or replace(waiver, covered=[]) in self.waivers):
                    yield f"does not hold the waiver {waiver.id}"

    def _other_checks(self, record: Record) -> Iterator[str]:
        required, known = record.suite.required, (*self.baseline, *self.own)
        if record.adbgate_version == NAMED_BY_TYPED_TEXT:
            # The hashes have shown that the tables are the same.
            known = (*(one for one in known if not TYPING.search(one)), *filter(TYPING.search, required))
        made = {check_id for check_id in required if check_id.partition("::")[0] in self.open_files}
        present = {*required, *map(without_parameters, made)}
        lacking = [check_id for check_id in known if check_id not in present]
        extra = sorted(set(required) - made - set(known))
        if lacking:
            yield f"has checks that the run did not require: {some_of(lacking)}"
        elif extra:
            yield f"lacks checks that the run required: {some_of(extra)}"
        elif set(record.suite.own) != set(required) - set(self.baseline):
            yield "has other checks of its own than the run says"


def expected_suites(
    words: Sequence[str], cwd: Path, tags: Sequence[str] = ()
) -> Callable[[Record], ExpectedSuite]:
    """Return a function that gives the suite to which a record is held, by the rule of its release.

    `words` name the suite as for `adbgate verify`.
    """
    narrowed = [word for word in words if "::" in word]
    if narrowed:
        raise Refused(visible(f"--suite takes a whole suite, not one test: {narrowed[0]}"))
    named = [suite.locate(word, cwd) for word in words]

    @cache
    def listed(test_labels: frozenset[str], has_chain: bool, reads_source: bool) -> ExpectedSuite:
        # `feature verify` runs the folder of verify.toml. 0.2.0 did so only when it held Python tests.
        ran_the_folder = has_chain and (test_labels or not reads_source)
        is_a_feature = ran_the_folder and [path.name for path in named] == ["verify.toml"]
        paths = [named[0].parent] if is_a_feature else named
        files = suite.gather(paths, test_labels=test_labels)
        expected = _expected((as_in_0_2(files) if reads_source else files).tagged(tags))
        places = () if reads_source else tuple(place for place, _ in overlooked(files, {}))
        return replace(expected, any_name=any(path.is_dir() for path in paths), overlooked=places)

    @cache
    def of_first_release(test_labels: frozenset[str]) -> ExpectedSuite:
        return _expected(as_in_0_1(named, test_labels).tagged(tags))

    hashed = cache(hash_again)

    def for_record(record: Record) -> ExpectedSuite:
        # An option may have added test files, by names that the project's settings do not give.
        labels = map(record.suite.label_of, record.suite.own)
        loaded = record.suite.loaded
        tests = frozenset(label for label in labels if label.endswith(".py")).difference(loaded or ())
        if record.adbgate_version == FIRST_RELEASE:
            return of_first_release(tests)
        expected = listed(tests, record.chain is not None, reads_source=loaded is None)
        # A file that the run loaded may hold doctests.
        expected = replace(expected, open_files=expected.open_files.union(loaded or ()))
        hashes = {label: hashed(label, expected.root) for label in loaded or ()}
        return replace(expected.in_ids_of(record.suite), hashes=hashes | expected.hashes)

    return for_record


def _expected(files: suite.SuiteFiles) -> ExpectedSuite:
    checks = []
    labels = {path: suite.label(path, files.root) for path in files.checks}
    for path, label in labels.items():
        spec = files.specs.get(path)
        names = [check.key for check in spec.checks] if spec else _in_source(path, files.tags)
        checks += [f"{label}::{name}" for name in names]
    return ExpectedSuite(
        name=files.name,
        hashes=files.hashes,
        baseline=tuple(bundled.BASELINE.values()),
        own=tuple(checks),
        open_files=frozenset(
            label for path, label in labels.items() if not (path in files.specs or suite.is_bundled(path))
        ),
        waivers=tuple(files.waivers(())),
        tags=sorted(files.tags),
        root=files.root,
    )


def _in_source(path: Path, tags: frozenset[str]) -> list[str]:
    """Return the tests that a run must have under their own names, as far as the source shows them."""
    tree = parse(path)
    if may_hide_tests(tree):
        return []
    # A copy of a baseline test runs under the id of the bundled one.
    own = {name: test for name, test in defined_in(tree.body).items() if not test.is_baseline}
    return [name for name, test in own.items() if not tags or tags & test.tags]
