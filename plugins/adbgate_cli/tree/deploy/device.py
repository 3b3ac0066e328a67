"""One device's steps. Each ends with a look, since root and remount can report success in vain."""

import shlex
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from adbgate._util.text import quote
from adbgate.adb import changes
from adbgate.adb.address import Target
from adbgate.adb.live import AdbTransport
from adbgate.android.clock import BOOT_ID, NOW
from adbgate.android.files import file
from adbgate.model.errors import QueryFailed
from adbgate.model.record import RunOptions
from adbgate.monitors.waiting import wait_until_up
from adbgate.session.probe import Probe
from adbgate.session.query import ANY_EXIT_CODE, Query, whole_answer
from adbgate.session.session import Session
from adbgate.timestamps import format_epoch
from adbgate_cli.tree.deploy.steps import Say, StepFailed

ROOT_PATIENCE = 60
PAUSE = 0.2
# Android 12 and 12L ask for a reboot with this status, and later releases with 0.
MUST_REBOOT = 11
USER_ID = Query("id -u", lambda answer: answer.one_line("[0-9]{1,10}", "a user id"))


@dataclass(frozen=True)
class Artifact:
    path: Path
    device_path: str
    sha256: str


class Device:
    def __init__(self, target: Target, options: RunOptions, say: Say) -> None:
        self._line = AdbTransport(target)
        self._session = Session(target, self._line, options, lambda _: None)
        self._wait, self._timeout = options.wait, options.query_timeout
        self._long = max(options.wait, options.query_timeout)
        self._say = say
        self.probe = Probe(self._session)

    def note_baseline(self) -> tuple[str, str]:
        """Its clock and its boot id. It need not have finished booting: the build may be the cure."""
        self._line.pin(self._timeout)
        return format_epoch(self.probe.ask(NOW)), self.probe.ask(BOOT_ID)

    def become_root(self) -> None:
        if self.probe.ask(USER_ID) == "0":
            return
        said = changes.ask_for_root(self._line, self._timeout)
        restarts = not said or "restarting" in said
        deadline = time.monotonic() + (min(self._wait, ROOT_PATIENCE) if restarts else 0)
        while lacking := self._why_not_root():
            if time.monotonic() >= deadline:
                advice = "" if restarts else "; it takes a userdebug or eng build"
                raise StepFailed(f"adbd said {quote(said)}, and {lacking}{advice}")
            time.sleep(PAUSE)

    def _why_not_root(self) -> str:
        try:
            self._line.pin(self._timeout)
            user = self.probe.ask(USER_ID)
        except QueryFailed as error:
            return f"the device has not come back: {error.reason}"
        return "" if user == "0" else f"`id -u` gives {user}"

    def remount(self, artifacts: Iterable[Artifact], *, may_ask_for_reboot: bool) -> bool:
        """False when it takes a reboot first."""
        # A file's own folder may not exist yet, so its partition is what is tested.
        partitions = sorted({"/" + artifact.device_path.lstrip("/").split("/")[0] for artifact in artifacts})
        if not self._read_only(partitions):
            return True
        answer = self.probe.ask(Query("remount", whole_answer, ANY_EXIT_CODE, self._long))
        # The verdict comes last, after any number of lines about single partitions.
        said = " ".join((answer.stdout + answer.stderr).split())[-300:]
        outcome = f'remount exited {answer.exit_code} and said "{said}"'
        asks_for_reboot = "now reboot" in (answer.stdout + answer.stderr).lower()
        if may_ask_for_reboot and asks_for_reboot and answer.exit_code in (0, MUST_REBOOT):
            return False
        if answer.exit_code:
            raise StepFailed(outcome)
        if read_only := self._read_only(partitions):
            raise StepFailed(f"{', '.join(read_only)} is still not writable; {outcome}")
        return True

    def _read_only(self, folders: list[str]) -> list[str]:
        tests = {name: Query(shlex.join(["test", "-w", name]), whole_answer, (0, 1)) for name in folders}
        return [name for name, test in tests.items() if self.probe.ask(test).exit_code]

    def push(self, artifact: Artifact) -> None:
        with artifact.path.open("rb") as content:
            changes.push(self._line, content, artifact.device_path, self._long)
        self.confirm(artifact)

    def confirm(self, artifact: Artifact) -> None:
        seen = file(self.probe, artifact.device_path).sha256
        if seen != artifact.sha256:
            there = f"SHA-256 {seen}" if seen else "no such file"
            raise StepFailed(f"the device has {there}, and the build has {artifact.sha256}")

    def reboot(self, advice: str = "") -> tuple[str, str]:
        """The boot ids before and after."""
        old = self.probe.ask(BOOT_ID)
        self._line.reboot(self._timeout)
        return old, self.await_boot(old, advice)

    def await_boot(self, old: str, advice: str = "") -> str:
        told: set[str] = set()

        def tell(lacking: str) -> None:
            if lacking not in told:
                told.add(lacking)
                self._say(f"      waiting for {lacking}")

        if lacking := wait_until_up(self._session, self._wait, tell, old):
            raise StepFailed(f"after {self._wait:g} s, still waiting for {lacking}. {advice}".rstrip())
        return self.probe.ask(BOOT_ID)
