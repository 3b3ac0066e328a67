"""Reads which packages are installed."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from adbgate._util.nearest import similar_names
from adbgate._util.text import quote
from adbgate.android.package_dump import PackageDump, package_dump
from adbgate.model.errors import Garbled
from adbgate.session.failures import Suspect
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query
from adbgate.session.truth import ambiguous

_ROW = re.compile(r"package:(\S+)", re.ASCII)


@dataclass(frozen=True)
class Package:
    """One package, for one user.

    The first use of a detail, such as `path`, costs one query. If it is not installed, that fails the test.
    """

    name: str
    user: int
    installed: bool
    enabled: bool
    _probe: Probe | None = field(default=None, repr=False, compare=False)

    __bool__ = ambiguous("installed", "enabled")

    @property
    def path(self) -> str:
        """The folder or APK that it runs from."""
        return self._dump.path

    @property
    def version_code(self) -> int:
        """Its versionCode."""
        return self._dump.version_code

    @property
    def version_name(self) -> str | None:
        """Its versionName, or None when it has none."""
        return self._dump.version_name

    @property
    def privileged(self) -> bool:
        """Whether Android treats it as a privileged app."""
        return self._dump.privileged

    @property
    def shadowed(self) -> bool:
        """Whether a copy in /data runs in place of the system image's."""
        return self._dump.shadowed

    @property
    def granted(self) -> frozenset[str]:
        """The install and runtime permissions that it holds for this user."""
        if self.user not in self._dump.grants:
            assert self._probe
            raise self._probe.cannot_see(f"shows no permissions for user {self.user}")
        return self._dump.granted(self.user)

    @cached_property
    def _dump(self) -> PackageDump:
        # Any stand-in value would let `assert not package.shadowed` pass for a missing package.
        if not self.installed or self._probe is None:
            raise AssertionError(f"package {self.name} is not installed for user {self.user}")
        dumps = self._probe.ask(package_dump(self.name))
        if self.name not in dumps:
            raise self._probe.cannot_see(f"is dumped under another name: {quote(next(iter(dumps)))}")
        return dumps[self.name]


def parse_user(answer: Answer) -> int:
    """Return the user id that am printed."""
    return int(answer.one_line("[0-9]{1,9}", "a user id"))


def parse_packages(answer: Answer) -> frozenset[str]:
    """Return the names that `pm list packages` printed."""
    names = set()
    for line in answer.lines():
        row = _ROW.fullmatch(line)
        if not row:
            raise Garbled(f'expected "package:NAME", got {quote(line)}')
        names.add(row[1])
    # pm prints an empty list, and exits 0, for a user that the shell may not see.
    if "android" not in names:
        said = f"; {answer.complaint()}" if answer.stderr_bytes else ""
        raise Garbled(f"the list lacks package:android, which every user has{said}")
    return frozenset(names)


CURRENT_USER = Query("am get-current-user", parse_user)


def packages(user: int | None, *, only_enabled: bool) -> Query[frozenset[str]]:
    """Return the query for the names of one user's packages. None is the current user."""
    # Without --user, pm lists the packages of every user together.
    whose = "current" if user is None else f"{user:d}"
    return Query(
        f"pm list packages --user {whose}" + (" -e" if only_enabled else ""), parse_packages, private=True
    )


def package_queries(user: int | None) -> list[Query[Any]]:
    """Return the queries that `package` asks first."""
    enabled = packages(user, only_enabled=True)
    return [CURRENT_USER, enabled] if user is None else [enabled]


def package(probe: Probe, name: str, user: int | None) -> Package:
    """Find a package in a user's enabled packages or, failing that, in all of that user's."""
    probe.ask_together(*package_queries(user))
    number = probe.ask(CURRENT_USER) if user is None else user
    enabled = name in probe.ask(packages(user, only_enabled=True))
    installed = enabled or name in probe.ask(packages(user, only_enabled=False))
    if not installed:
        probe.evidence.suspects.append(Suspect(name))
        probe.evidence.likely_causes.append(
            lambda probe: similar_names(name, probe.ask(packages(user, only_enabled=False)))
        )
    return Package(name, number, installed, enabled, probe)


def confirm_gone(probe: Probe, name: str, user: int | None) -> None:
    """Raise Unobservable if a package that the usual list leaves out is still on the device."""
    usual = packages(user, only_enabled=False)
    known = probe.confirm(
        Query(f"{usual.command} -u", parse_packages, private=True), "whether the package is only hidden"
    )
    if known and name in known:
        raise probe.cannot_see(
            "is still on the device: it is hidden, uninstalled for this user only, or its data was kept"
        )
