"""Puts the hooks and skills into the root of a tree."""

import hashlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate._util.writing import replacing_with_same_mode
from adbgate_cli.agent import hook_settings
from adbgate_cli.agent.hosts import Host

SKILLS = ("adbgate-services", "adbgate-sepolicy", "adbgate-native", "adbgate-app")


@dataclass(frozen=True)
class InstalledFile:
    name: str
    target: Path
    """Where the name leads, through any links."""
    old: bytes | None
    new: bytes | None
    """None for a file that is the user's."""

    @property
    def outcome(self) -> str:
        if self.new is None:
            return "kept"
        return "created" if self.old is None else "unchanged" if self.old == self.new else "updated"


def install(root: Path, host: Host, adbgate: list[str]) -> Iterator[InstalledFile]:
    """Write the hooks and skills, yielding each file. All are read first, so a refusal changes nothing."""
    changes = [_settings(root, host, adbgate), *(_skill(root, host, name) for name in SKILLS)]
    for change in changes:
        if change.new is not None and change.new != change.old:
            try:
                change.target.parent.mkdir(parents=True, exist_ok=True)
                with replacing_with_same_mode(change.target) as file:
                    file.write(change.new)
            except OSError as error:
                raise Refused(visible(f"cannot write {change.name}: {error}")) from None
        yield change


def sealed(body: bytes) -> bytes:
    """Append a line with the skill's hash, which shows later whether the user has edited it."""
    digest = hashlib.sha256(body).hexdigest()[:16]
    return body + f"<!-- adbgate updates this file until you edit it: {digest} -->\n".encode()


def _settings(root: Path, host: Host, adbgate: list[str]) -> InstalledFile:
    target, old = _read(root, host.settings)
    if target == Path(os.path.realpath(os.path.expanduser(f"~/{host.settings}"))):
        raise Refused(f"{host.settings} is your own ~/{host.settings}: the hooks would run in every project")
    try:
        return InstalledFile(host.settings, target, old, hook_settings.with_hooks(old or b"", adbgate))
    except ValueError as error:
        raise Refused(visible(f"cannot add hooks to {host.settings}: {error}. Nothing changed")) from None


def _skill(root: Path, host: Host, skill: str) -> InstalledFile:
    name = f"{host.skills}/{skill}/SKILL.md"
    target, old = _read(root, name)
    edited = old is not None and old != sealed(b"".join(old.splitlines(keepends=True)[:-1]))
    text = (files("adbgate_cli.agent") / "skills" / f"{skill}.md").read_bytes()
    return InstalledFile(name, target, old, None if edited else sealed(text))


def _read(root: Path, name: str) -> tuple[Path, bytes | None]:
    """Return the real path of a file to install, and its content or None."""
    target = Path(os.path.realpath(root / name))
    try:
        repository = _product_repository(root.resolve(), target)
        if repository:
            raise Refused(visible(f"{name} leads into the repository {repository}: remove that link"))
        if not stat.S_ISREG(target.stat().st_mode):
            raise Refused(f"{name} is not a file. Nothing changed")
        return target, target.read_bytes()
    except FileNotFoundError:
        return target, None
    except OSError as error:
        raise Refused(f"cannot read {name}: {error.strerror}. Nothing changed") from None


def _product_repository(root: Path, target: Path) -> Path | None:
    inside = Path(os.path.relpath(target, root))
    # A path that leaves the tree starts with a dot too.
    if str(inside).startswith((".", "features/")):
        return None
    return next((folder for folder in inside.parents[:-1] if (root / folder / ".git").exists()), None)
