"""The launcher's steps: the link to a feature's instructions, and the start of the agent."""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate._util.writing import replace_link
from adbgate_cli.agent import settings
from adbgate_cli.agent.hosts import Host
from adbgate_cli.tree.layout import Feature


def find_program(host: Host) -> str | None:
    """Absolute, since the folder changes before the start and PATH may have relative entries."""
    found = shutil.which(host.program)
    return str(Path(found).absolute()) if found else None


def has_hooks(root: Path, host: Host) -> bool:
    path = root / host.settings
    try:
        found = settings.parse(path.read_bytes() if path.is_file() else b"")
    except (OSError, ValueError):
        return False
    return all(any(map(shutil.which, settings.hook_programs(found, event))) for event in settings.MATCHERS)


@contextmanager
def instructions_linked(feature: Feature, host: Host) -> Iterator[str]:
    """Gives the link's new target. If the block fails, the old link comes back."""
    link = feature.root / host.instructions
    names = [name for name in (host.instructions, "AGENTS.md") if os.path.isfile(feature.folder / name)]
    if not names:
        raise Refused(f"features/{feature.name}/AGENTS.md is missing: write the feature's instructions there")
    target = f"features/{feature.name}/{names[0]}"
    if os.path.lexists(link) and not link.is_symlink():
        raise Refused(visible(f"{link} is not a link, so it stays: move what it holds into {target}"))
    try:
        old = os.readlink(link) if link.is_symlink() else None
        if old != target:
            replace_link(link, target)
    except OSError as error:
        raise Refused(visible(f"cannot link {link} to {target}: {error.strerror}")) from None
    try:
        yield target
    except BaseException:
        with suppress(OSError):
            if old is None:
                link.unlink()
            else:
                replace_link(link, old)
        raise


def become(program: str, args: list[str], root: Path) -> NoReturn:
    # Python ignores these two, and an ignored signal stays ignored in all that the agent runs.
    before = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGPIPE, signal.SIGXFSZ)}
    try:
        os.chdir(root)
        os.execve(program, [program, *args], {**os.environ, "PWD": str(root)})
    except OSError as error:
        for number, handler in before.items():
            signal.signal(number, handler)
        raise Refused(visible(f"cannot start {program}: {error.strerror}")) from None
