"""Lists the files that a suite is made of, from the names given and not from what pytest collects."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.stored import sha256_of
from adbgate.model.record import CheckFile, Waiver
from adbgate.model.tags import refuse_unknown
from adbgate.run import bundled, ids
from adbgate.run.folders import files_in, hash_of_data, holds, included_by, is_spec, is_toml, resembles_spec
from adbgate.run.project import Project, project_around

if TYPE_CHECKING:
    from adbgate.run.source_inputs import SourceInputs
    from adbgate.spec.loading import Spec

TEST_FILES = ("test_*.py", "*_test.py")


@dataclass(frozen=True)
class SuiteFiles:
    """A suite as far as it is known before a run."""

    name: str
    root: Path
    checks: dict[Path, str]
    """Each file that holds checks, in order, with what their ids start with."""
    hashes: dict[str, str]
    """The listed part of the suite's identity: by label, the hash of each file that is known before a run."""
    specs: dict[Path, "Spec"]
    code: tuple[Path, ...]
    """The user's tests, conftests and kinds. What these import is known only once they run."""
    project: Project = field(default_factory=Project)
    others: tuple[Path, ...] = ()
    """The files in its folders that hold no checks, and that no spec names."""
    tags: frozenset[str] = frozenset()
    """Those of --tags. `specs` then holds only the checks that they choose."""
    tags_of_specs: dict[str, str] = field(default_factory=dict)
    """With --tags: for each tag of any spec, the file and line of a check that has it."""
    emptied: frozenset[Path] = frozenset()
    """The specs that have checks, of which --tags chooses none."""
    check_files: dict[str, CheckFile] = field(default_factory=dict)
    """As `Suite.check_files`."""

    @property
    def has_python(self) -> bool:
        return any(not (path in self.specs or is_bundled(path)) for path in self.checks)

    @property
    def may_act(self) -> bool:
        """Whether it may change a device, as any Python test of the user's may."""
        checks = (check for spec in self.specs.values() for check in spec.checks)
        return self.has_python or any(check.may_change_something for check in checks)

    def tagged(self, tags: Collection[str]) -> "SuiteFiles":
        """Return the suite with only the tables that --tags chooses. Python tests are chosen later."""
        if not tags:
            return self
        checks = [check for spec in self.specs.values() for check in spec.checks if not check.is_action]
        known = {tag: check.place for check in reversed(checks) for tag in check.tags}
        if not self.has_python:
            refuse_unknown(tags, known, self.checks.values())
        specs = {path: spec.tagged(tags) for path, spec in self.specs.items()}
        emptied = frozenset(path for path in specs if self.specs[path].checks and not specs[path].checks)
        return replace(self, specs=specs, tags=frozenset(tags), tags_of_specs=known, emptied=emptied)

    def waivers(self, files: Sequence[str]) -> list[Waiver]:
        """Return the waivers of its specs, and those in the files given to --waivers."""
        sources = [(label(path, self.root), spec.waivers, False) for path, spec in self.specs.items()]
        if files:
            from adbgate.spec.loading import load_waivers

            sources += [(f"--waivers={file}", load_waivers(Path(file)), True) for file in files]
        return [
            table.as_waiver(f"{origin} {place}", from_option=from_option)
            for origin, tables, from_option in sources
            for place, table in tables.items()
        ]


def choose_default(cwd: Path) -> str:
    """Return the suite for a command that names none. Say so if it is the folder's own spec."""
    names = ["verify.toml"] if os.path.lexists(cwd / "verify.toml") else []
    with suppress(OSError):
        names += sorted(
            name for name in os.listdir(cwd) if name.lower().removesuffix(".txt") == "verify.toml"
        )
    if not names:
        return bundled.DEFAULT
    say(f"suite: ./{names[0]}, since none was named")
    return names[0]


def locate(word: str, cwd: Path) -> Path:
    """Return the file or folder behind a bundled name, a path or a pytest node id, or raise Refused."""
    path = cwd / word.partition("::")[0]
    tests = (file for pattern in (*TEST_FILES, "verify.toml") for file in path.glob(pattern))
    if word in bundled.BUNDLED and any(tests):
        raise Refused(
            f"{word} is a bundled suite and also a folder of tests here; write ./{word} for the folder"
        )
    path = bundled.file_of(word, cwd) or path
    if not word or not path.exists():
        raise Refused(f"no suite {word!r}: it is not a file, a folder or one of {', '.join(bundled.BUNDLED)}")
    if not (path.is_dir() or path.is_file()):
        raise Refused(f"{word}: is not a file or a folder")
    if not (path.is_dir() or path.suffix == ".py" or is_toml(path) or holds(path, r"^\s*>>> ")):
        raise Refused(f"{word} is not a suite: expected a .toml spec, a .py file, doctests or a folder")
    return path


def is_bundled(path: Path) -> bool:
    return path.resolve().is_relative_to(bundled.FOLDER)


def gather(
    named: Sequence[Path], patterns: Sequence[str] = (), test_labels: Collection[str] = ()
) -> SuiteFiles:
    """List and hash the suite's specs, tests, conftests and settings. Raise Refused for a bad spec.

    `patterns` and `test_labels` add to the usual names of test files. Nothing narrows those.
    """
    project = project_around([path for path in named if not (is_bundled(path) or is_toml(path))])
    patterns = [*patterns, *project.words("python_files")]
    given = named
    named, root = resolved(named)
    found = [file for path in named for file in (files_in(path, set()) if path.is_dir() else [path])]

    def holds_checks(file: Path) -> bool:
        if is_toml(file):
            return is_spec(file)
        return holds_tests(file, patterns) or label(file, root) in test_labels

    checks = {file for file in found if file in named or holds_checks(file)}
    specs = _outermost_specs([file for file in found if file in checks and is_toml(file)], named)
    checks = {file for file in checks if file in specs or not is_toml(file)}
    _refuse_repeated_ids(specs.values())
    tests = [file for file in checks if not (file in specs or is_bundled(file))]
    if not tests:
        project = Project()  # A spec's tables take no fixture and no setting.
    code = [*tests, *(file.parent.resolve() / file.name for file in project.conftests)]
    code += [file for file in found if file.name == "conftest.py"]
    host_files = {file: path.parent for path, spec in specs.items() for file in spec.host_files}
    spoken_for = checks | {Path(os.path.normpath(file)) for file in host_files}
    near_specs = set(filter(resembles_spec, set(filter(is_toml, found)) - spoken_for))
    if near_specs:
        # Loading a mistyped spec refuses it. One that the Python names is that code's data.
        specs |= load_specs(sorted(near_specs - inputs_in_source(root, code, specs, project).data()))

    made = made_of(named, root, [file for file in found if file in checks or file in specs], specs, code)
    hashes = dict(made.hashes)
    for file, folder in host_files.items():
        # An absolute path stays one: its way from the suite depends on where the checkout lies.
        hashes[label(file, root) if file.is_relative_to(folder) else str(file)] = hash_of_data(file)
    others = tuple(file for file in found if not (file in spoken_for or file in specs))
    names = ids.names_of((file for file in made.checks if not file.is_relative_to(bundled.FOLDER)), given)
    return replace(
        made,
        checks=made.checks | {file: str(name) for file, name in names.items()},
        check_files={
            str(name): CheckFile(label=made.checks[file], is_from_top=name.is_from_top)
            for file, name in names.items()
        },
        hashes=hashes | project.identity(),
        project=project,
        others=others,
    )


def _outermost_specs(files: list[Path], named: Sequence[Path]) -> dict[Path, "Spec"]:
    """Load the specs that no other includes. An included file runs there, and not also by itself."""
    inner = {path for file in files for path in included_by(file)} if files[1:] else set()
    specs = load_specs(file for file in files if file in named or file.resolve() not in inner)
    reached = {path.resolve() for spec in specs.values() for path in spec.included}
    # What is left includes itself by some way, and loading it says how.
    return specs | load_specs(file for file in files if file not in specs and file.resolve() not in reached)


def _refuse_repeated_ids(specs: Iterable["Spec"]) -> None:
    """Raise Refused if two checks have one id. Two specs may include one file, and replace its tables."""
    places: dict[str, str] = {}
    for check in (check for spec in specs for check in spec.checks if check.id):
        place = check.replaces or check.place
        first = places.setdefault(check.id, place)
        if os.path.abspath(first) != os.path.abspath(place):
            raise Refused(f"{place}: id: {check.id!r} already names the check at {first}")


def inputs_in_source(
    root: Path, code: Collection[Path], specs: dict[Path, "Spec"], project: Project
) -> "SourceInputs":
    """Return the modules and data that the suite's Python, and the tables of its own kinds, name."""
    from adbgate.run.source_inputs import SourceInputs

    kinds = _kind_files(specs)
    # pytest puts the folder of each test file and conftest on the import path.
    folders = [file.parent for file in code if file not in kinds]
    inputs = SourceInputs(root, [*folders, *map(Path.resolve, project.import_folders())])
    inputs.add_code([*code, *kinds], project.plugins())
    for path, spec in specs.items():
        inputs.add_data(path.parent, spec.texts_of_own_kinds)
    return inputs


def _kind_files(specs: dict[Path, "Spec"]) -> list[Path]:
    return [file for spec in specs.values() for file in spec.kind_files if not is_bundled(file)]


def resolved(named: Sequence[Path]) -> tuple[list[Path], Path]:
    """Return each path once, resolved, and the folder that labels are relative to."""
    named = list(dict.fromkeys(path.resolve() for path in named))
    own = [path if path.is_dir() else path.parent for path in named if not is_bundled(path)]
    return named, Path(os.path.commonpath(own)) if own else bundled.FOLDER


def made_of(
    named: Sequence[Path], root: Path, checks: list[Path], specs: dict[Path, "Spec"], code: Iterable[Path]
) -> SuiteFiles:
    code = sorted({*code, *_kind_files(specs)})
    hashes = {label(file, root): _hash_of_code(file) for file in sorted({*checks, *code})}
    return SuiteFiles(
        name="+".join(specs[path].name if path in specs else _name(path) for path in named),
        root=root,
        checks={file: label(file, root) for file in checks},
        hashes={label(bundled.BASELINE_FILE, root): bundled.BASELINE_IDENTITY} | hashes,
        specs=specs,
        code=tuple(code),
    )


def _hash_of_code(file: Path) -> str:
    """Return the file's SHA-256, or a bundled suite's declared identity."""
    declared = {suite.path: suite.identity for suite in bundled.BUNDLED.values()}
    try:
        return declared.get(file) or sha256_of(file)
    except OSError as error:
        raise Refused(f"cannot read {file}: {error.strerror or error}") from None


def load_specs(files: Iterable[Path]) -> dict[Path, "Spec"]:
    """Load the TOML files among these as specs. pydantic is imported only if there is one."""
    specs = {}
    for file in filter(is_toml, files):
        from adbgate.spec.loading import load_spec

        specs[file] = load_spec(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
    return specs


def label(file: Path, root: Path) -> str:
    """Return what a suite's identity calls a file: the same wherever the suite lies."""
    if file.is_relative_to(bundled.FOLDER):
        return f"adbgate/suites/{file.relative_to(bundled.FOLDER).as_posix()}"
    return os.path.relpath(file, root)


def _name(path: Path) -> str:
    known = [name for name, suite in bundled.BUNDLED.items() if suite.path == path]
    return known[0] if known else path.name if path.is_dir() else path.stem


def holds_tests(file: Path, patterns: Sequence[str]) -> bool:
    """Return whether the name is a test file's. `test_a.PY` is one, which pytest then fails to run."""
    if file.suffix.lower() != ".py":
        return False
    path = file.with_suffix(".py")
    return any(
        fnmatch(str(path), f"*/{p}") if "/" in p else fnmatch(path.name, p) for p in (*TEST_FILES, *patterns)
    )
