"""Runs envsetup, lunch and `m` in one bash, and leaves none of its process group behind."""

import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from adbgate._util.console import say
from adbgate._util.text import decode

GRACE = 5
_CHUNK = 2**16
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")

# No `set -u` or `set -e`: envsetup.sh survives neither.
# The watchdog's pipe closes when adbgate dies, however it dies.
_SCRIPT = f"""
exec 9<&0 </dev/null
( (trap '' TERM; read -r _ <&9; kill -TERM 0; sleep {GRACE}; kill -KILL 0) >/dev/null 2>&1 & )
exec 9<&-
_adbgate_progress=$1 _adbgate_lunch=$2 _adbgate_targets=("${{@:3}}")
set --
_adbgate_step() {{ printf '%s\\n%s' "$1" "$ANDROID_PRODUCT_OUT" >|"$_adbgate_progress"; }}
_adbgate_step build/envsetup.sh
source ./build/envsetup.sh || exit
_adbgate_step lunch
lunch "$_adbgate_lunch" || exit
_adbgate_step m
m "${{_adbgate_targets[@]}}"
"""
# The first hides the banner. The rest would carry in another tree, or the caller's shell options.
_LEFT_OUT = {
    *("ANDROID_QUIET_BUILD", "ANDROID_PRODUCT_OUT", "ANDROID_BUILD_TOP", "TOP"),
    *("BASH_ENV", "SHELLOPTS", "BASHOPTS", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
}


@dataclass(frozen=True)
class BuildExit:
    status: int
    step: str
    """The last one that was started."""
    product: str
    """The product folder that lunch chose."""
    stopped_by: int | None


def run_shell(root: Path, lunch: str, targets: Sequence[str], log_path: Path) -> BuildExit:
    """Run the build, printing its output as it comes and keeping it in a new log."""
    log_path.parent.mkdir(parents=True, exist_ok=True)
    environment = {name: value for name, value in os.environ.items() if name not in _LEFT_OUT}
    with (
        log_path.open("xb") as log,
        tempfile.NamedTemporaryFile(prefix="adbgate-build-") as progress,
        _caught_signals() as caught,
        subprocess.Popen(
            ["bash", "--noprofile", "--norc", "-c", _SCRIPT, "bash", progress.name, lunch, *targets],
            cwd=root,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as bash,
    ):
        assert bash.stdout is not None
        output = _Output(bash.stdout.fileno(), log)
        try:
            while not caught and bash.poll() is None:
                if not output.copy():
                    time.sleep(0.01)
            # soong passes SIGTERM on to the tools that it runs in groups of their own.
            _signal_group(bash.pid, signal.SIGTERM)
            deadline = time.monotonic() + GRACE
            while output.copy() and time.monotonic() < deadline:
                pass
        finally:
            _signal_group(bash.pid, signal.SIGKILL)
        output.drain()
        step, _, product = os.fsdecode(progress.read()).partition("\n")
        return BuildExit(bash.wait(), step or "bash", product, caught[0] if caught else None)


class _Output:
    """Copies the build's output to the log, and prints it line by line."""

    def __init__(self, pipe: int, log: IO[bytes]) -> None:
        self._pipe, self._log = pipe, log
        self._pending = b""
        self._poll = select.poll()
        self._poll.register(pipe, select.POLLIN)

    def copy(self) -> bool:
        """Copy what has arrived. Return False once every writer has closed the pipe."""
        if not self._poll.poll(50):
            return True
        chunk = os.read(self._pipe, _CHUNK)
        self._log.write(chunk)
        self._log.flush()
        self._pending += chunk
        end = max(self._pending.rfind(b"\n"), self._pending.rfind(b"\r")) + 1
        self._emit(end if len(self._pending) < 2 * _CHUNK else len(self._pending))
        return bool(chunk)

    def drain(self) -> None:
        """Copy the rest, and print an unfinished last line. One read takes all that a pipe holds."""
        self.copy()
        self._emit(len(self._pending))

    def _emit(self, end: int) -> None:
        text, self._pending = self._pending[:end], self._pending[end:]
        say(*(f"  | {decode(line).expandtabs()}" for line in _COLOUR.sub(b"", text).splitlines() if line))


def _signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


@contextmanager
def _caught_signals() -> Iterator[list[int]]:
    """Yield a list that collects signals in place of raising, so a second Ctrl-C cannot stop the clean-up."""
    caught: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN  # nohup
    }
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
