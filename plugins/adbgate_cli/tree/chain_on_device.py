"""The links of the chain that only a device can show."""

from collections.abc import Callable

from adbgate.adb.address import Target
from adbgate.android.clock import BOOT_ID
from adbgate.android.files import file
from adbgate.android.processes import pidof
from adbgate.lab.lab import live_transport
from adbgate.model.cause import Cause
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.model.finding import Finding, failed, passed, query_failed, skipped
from adbgate.model.record import Check, Command, DeviceRecord, RunOptions
from adbgate.monitors.boot import rebooted
from adbgate.session.probe import Probe
from adbgate.session.session import Session

_AGAIN = "run `adbgate feature deploy`"


class DeviceLinks:
    def __init__(self, device: DeviceRecord, target: Target, options: RunOptions) -> None:
        self.commands: list[Command] = []
        self._device = device
        self._session = Session(target, live_transport(target), options, self._keep)
        self._pinned = False

    def same_file(self, link: str, subject: str, path: str, digest: str) -> Check:
        def judge(probe: Probe) -> Finding:
            try:
                found = file(probe, path)
            except ValueError as error:
                return skipped(f"cannot be looked for ({error}): run `adbgate feature build`")
            if found.sha256 == digest:
                return passed(f"is the built file (SHA-256 {digest[:12]})")
            seen = found.sha256 or ("not a regular file" if found.present else "no file")
            shown_by = list(probe.trail.values())[-1].command.command
            return failed(f"is not the built file: {_AGAIN}", expected=digest, seen=seen, command=shown_by)

        return self._in_the_runs_boot(link, subject, judge)

    def restarted(self, link: str, subject: str, noted: dict[str, str], *, hashed: bool) -> Check:
        """No process outlives its boot, so boot ids settle this, whatever the clocks say."""
        pushed, after = noted.get("pushed_boot_id"), noted.get("boot_id")
        boots = self._device.boot_ids

        def judge(probe: Probe) -> Finding:
            if pushed in boots:
                message = f"has not restarted since the push: {_AGAIN}"
                return failed(message, expected=f"a later boot than {pushed}", seen="that same boot")
            if not after or pushed in (None, after):
                return skipped(f"may be older than the push, as the deployment saw no new boot: {_AGAIN}")
            if after not in boots and not hashed:
                # Nothing else tells the deployed image from one that has replaced it.
                return skipped(f"is not in the deployment's boot, and no file can be compared: {_AGAIN}")
            if not probe.ask(pidof("system_server")):
                return failed("is not running", expected="a process id", seen="none", cause=Cause.MISSING)
            which = "the deployment's boot" if after in boots else "a later boot than the deployment's"
            return passed(f"started after the push, in {which}")

        return self._in_the_runs_boot(link, subject, judge)

    def _in_the_runs_boot(self, link: str, subject: str, judge: Callable[[Probe], Finding]) -> Check:
        """The run read its boot id before these answers. The same id after them puts them in that boot."""
        probe, was = Probe(self._session), self._device.closing_boot_id
        try:
            if not self._pinned:
                self._session.transport.pin(self._session.options.query_timeout)
                self._pinned = True
            try:
                finding = judge(probe)
            except Unobservable as error:
                finding = skipped(str(error), command=list(probe.trail.values())[-1].command.command)
            if (now := probe.ask(BOOT_ID)) != was:
                finding = rebooted(was, now)
        except QueryFailed as error:
            finding = query_failed(error)
        return probe.as_check(finding, link, subject)

    def _keep(self, command: Command) -> None:
        # The run's own session has used the plain numbers.
        command.id = f"{command.device}#chain{len(self.commands) + 1}"
        self.commands.append(command)
