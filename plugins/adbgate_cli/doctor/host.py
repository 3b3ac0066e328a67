"""Checks the interpreter, its packages, its environment and the report folder."""

import os
import platform
import re
import shlex
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from adbgate._util.text import quote
from adbgate.reports.folder import REPORTS
from adbgate.version import __version__
from adbgate_cli.doctor.observation import Observation, note, ok, problem

_REINSTALL = "install adbgate again, in a virtual environment of its own"
_NARROWS = re.compile(
    r"-[km].*|--(deselect|ignore|ignore-glob|co|collect-only|lf|last-failed|setup-only|setup-plan)(=.*)?"
    r"|(-p)?no:timeout",
    re.DOTALL,
)
_REDIRECTS = re.compile(r"--(serial|cvd-group|fake-device|demo|replay|report-dir)(=.*)?", re.DOTALL)


def examine_host(report_dir: str | None) -> Iterator[Observation]:
    yield ok("Python", f"{platform.python_version()}, with adbgate {__version__}")
    yield from dependencies()
    if sys.flags.optimize:
        why = "asserts are removed, so verify refuses to run"
        yield problem("PYTHONOPTIMIZE", why, "unset PYTHONOPTIMIZE, and run Python without -O")
    else:
        yield ok("PYTHONOPTIMIZE", "asserts are on")
    yield added_options(os.getenv("PYTEST_ADDOPTS", ""))
    yield report_folder(report_dir)


def dependencies() -> Iterator[Observation]:
    try:
        # It comes with pytest, which may be the package that is missing.
        from packaging.requirements import Requirement

        wanted = [Requirement(text) for text in metadata.requires("adbgate") or []]
    except ImportError as error:
        yield problem("dependencies", f"cannot be listed: {error}", _REINSTALL)
        return
    for one in wanted:
        if one.marker and not one.marker.evaluate({"extra": ""}):
            continue
        install = shlex.join([sys.executable, "-m", "pip", "install", f"{one.name}{one.specifier}"])
        try:
            version = metadata.version(one.name)
        except metadata.PackageNotFoundError:
            yield problem(one.name, "not installed", install)
            continue
        if one.specifier.contains(version, prereleases=True):
            yield ok(one.name, version)
        else:
            yield problem(one.name, f"{version}, and adbgate needs {one.specifier}", install)


def added_options(text: str) -> Observation:
    """Check the text of PYTEST_ADDOPTS for options that narrow or redirect a run."""
    subject, unset = "PYTEST_ADDOPTS", "unset PYTEST_ADDOPTS"
    try:
        words = shlex.split(text)
    except ValueError as error:
        return problem(subject, f"cannot be read: {error}", unset)
    if not words:
        return ok(subject, "not set")
    for word in filter(_NARROWS.fullmatch, words):
        return problem(subject, f"{quote(word)} can keep required checks from running", unset)
    if "--partial" in words:
        return problem(subject, "holds --partial, so verify refuses to run", "give it on the command line")
    for word in filter(_REDIRECTS.fullmatch, words):
        why = f"{quote(word)} sends verify elsewhere than doctor looks"
        return problem(subject, why, "give that option on the command line")
    return note(subject, f"adds {quote(text)} to every run", f"{unset}, unless that is meant")


def report_folder(report_dir: str | None) -> Observation:
    """Check that the report folder can be written, by permissions only: a trial file would be a change."""
    name = report_dir or "reports"
    why = _unwritable(Path(name), files=REPORTS if report_dir else ())
    if why:
        return problem(
            "report folder", f"{name} cannot be written: {why}", "name another with --report-dir=DIR"
        )
    return ok("report folder", f"{name} can be written")


def _unwritable(folder: Path, files: tuple[str, ...]) -> str:
    """Return why these files could not be written in the folder, or ""."""
    try:
        for path in (folder, *folder.parents):
            try:
                path.lstat()
            except (FileNotFoundError, NotADirectoryError):
                continue
            if not path.is_dir():
                return f"{path} is not a folder"
            if not os.access(path, os.W_OK | os.X_OK):
                return f"{path} is read-only for this user"
            if not os.statvfs(path).f_bavail and os.statvfs(path).f_blocks:
                return f"the disk of {path} is full"
            return next((f"{folder / file} is a folder" for file in files if (folder / file).is_dir()), "")
    except OSError as error:
        return error.strerror or str(error)
    return "no folder above it exists"
