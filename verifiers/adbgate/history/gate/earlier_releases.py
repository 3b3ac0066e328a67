"""Lists the files that made a suite's identity in 0.1.0 and 0.2.0. Stored reports rest on these rules."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from adbgate.run import suite
from adbgate.run.folders import files_in, hash_of_data, holds

_KINDS = (
    "activity|aohp_security|app_function|binder_call|command|denials|device_config|file|flag|init_service|"
    "instrumentation|layer|log|memory|package|process|property|selinux|service|setting|stability|ui"
)
_HEADER = rf"^[^#\w\n]{{0,40}}\[\[\W{{0,9}}({_KINDS})\W{{0,9}}\]\]"


def as_in_0_1(named: Sequence[Path], test_labels: Collection[str]) -> suite.SuiteFiles:
    """Return the suite as 0.1.0 saw it: its specs, and all the Python in its folder."""
    named, root = suite.resolved(named)
    checks: list[Path] = []
    others: list[Path] = []
    for path in named:
        if path.is_dir():
            files = [file for file in files_in(path, set()) if file.suffix in (".py", ".toml")]
            checks += [
                file
                for file in files
                if suite.holds_tests(file, ()) or suite.label(file, root) in test_labels or _is_spec(file)
            ]
            others += [file for file in files if file.suffix == ".py"]
        else:
            checks.append(path)
            if path.suffix == ".py" and (conftest := path.with_name("conftest.py")).is_file():
                others.append(conftest)
    specs = suite.load_specs(checks)
    return suite.made_of(named, root, checks, specs, others)


def as_in_0_2(files: suite.SuiteFiles) -> suite.SuiteFiles:
    """Return the suite as 0.2.0 saw it: its listing, and the modules and data that its source names."""
    inputs = suite.inputs_in_source(files.root, files.code, files.specs, files.project)
    named = {suite.label(file, files.root): hash_of_data(file) for file in {*inputs.code, *inputs.data()}}
    return replace(files, hashes=named | files.hashes)


def _is_spec(file: Path) -> bool:
    if file.suffix != ".toml":
        return False
    return file.name.startswith("verify") or (
        not holds(file, r"\A(\xff\xfe|\xfe\xff)") and holds(file, _HEADER)
    )
