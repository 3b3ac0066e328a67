"""The services that init starts."""

import re
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

from adbgate._util.nearest import similar_names
from adbgate.android import start_failures
from adbgate.android.processes import Process, process
from adbgate.android.properties import NAME, PROPERTIES, confirm_unset, getprop
from adbgate.android.root import root_advice
from adbgate.model.errors import ActionFailed
from adbgate.session.failures import Suspect
from adbgate.session.probe import Probe
from adbgate.session.query import Query, tell, whole_answer
from adbgate.session.truth import ambiguous

_STATE = "init.svc."
_PID = "init.svc_debug_pid."
_KERNEL_LOG = Query("dmesg", whole_answer, (0, 1))
# AOSP hides their state from the shell, which is all there is to go by when a recording has no label.
_MAY_BE_HIDDEN = ("vendor.", "odm.")


@dataclass(frozen=True)
class InitService:
    name: str
    state: str | None
    """running, stopped, stopping or restarting. None: init has not started such a service in this boot."""
    _probe: Probe = field(repr=False, compare=False)

    __bool__ = ambiguous("running", "state")

    @property
    def running(self) -> bool:
        return self.state == "running"

    @cached_property
    def process(self) -> Process:
        if not self.running:
            return Process(self.name, ())
        # A service need not be named after its program, so a process of the same name proves nothing.
        if not re.fullmatch("[1-9][0-9]{0,9}", pid := getprop(self._probe, _PID + self.name)):
            raise self._probe.cannot_see(
                f"is running, but {_PID}{self.name} shows no pid: use adb root, or check its process by name"
            )
        return Process(self.name, (int(pid),), self._probe)

    @property
    def user(self) -> str | None:
        return self.process.user

    @property
    def domain(self) -> str | None:
        return self.process.domain

    @property
    def enforcing(self) -> bool | None:
        return self.process.enforcing


def likely_process(probe: Probe, service: InitService) -> Process:
    """A running service's process. init hides its pid from the shell, which then goes by the name."""
    if getprop(probe, _PID + service.name) or not (named := process(probe, service.name)):
        return service.process
    probe.evidence.notes.append(
        f"init shows its pid only to root, so the process named {service.name} stood for it"
    )
    return named


def init_service_names(probe: Probe) -> list[str]:
    return [name.removeprefix(_STATE) for name in probe.ask(PROPERTIES).values if name.startswith(_STATE)]


def check_service_name(name: str) -> None:
    if not re.fullmatch(NAME, name):
        raise ValueError(f"not the name of an init service: {name!r}")


def init_service(probe: Probe, name: str) -> InitService:
    check_service_name(name)
    probe.evidence.suspects.append(Suspect(name))
    probe.evidence.likely_causes.append(partial(start_failures.of_init_service, name))
    if not (state := getprop(probe, _STATE + name)):
        probe.evidence.likely_causes.append(lambda probe: similar_names(name, init_service_names(probe)))
        with probe.aside():
            confirmed = confirm_unset(probe, _STATE + name)
        if not confirmed and name.startswith(_MAY_BE_HIDDEN):
            raise probe.cannot_see(f"shows no state: {_STATE}{name} is unset, or hidden from the shell")
    return InitService(name, state or None, probe)


def control(probe: Probe, verb: Literal["start", "stop"], name: str, timeout: float) -> None:
    """Returns once init shows the new state, or shows that a one-shot service has run."""
    wanted = "running" if verb == "start" else "stopped"
    was = getprop(probe, _STATE + name) if verb == "start" else None
    earlier_start = _last_start(probe, name) if was == "stopped" else ""
    answer = probe.ask(tell(verb, name))

    def look() -> tuple[str | None, bool]:
        state = init_service(probe, name).state
        if state == wanted or state != "stopped" or answer.exit_code:
            return state, state == wanted
        # A one-shot service may end before it is seen. Any other that ends is `restarting`.
        return state, was == "" or (was == "stopped" and _last_start(probe, name) not in ("", earlier_start))

    state, is_done = probe.poll(look, lambda last: last[1], 0 if answer.exit_code else timeout)
    if not is_done:
        seen = f"its state is {state}" if state else "init shows no state for it"
        with probe.aside():
            advice = root_advice(probe)
        raise ActionFailed(f"{seen}, after {answer.complaint()}{advice}")
    if state != wanted:
        probe.evidence.notes.append(f"{name} was started, and had ended by the first look")


def _last_start(probe: Probe, name: str) -> str:
    """init's newest line in the kernel's log about starting it, with its time. Or "", if none can be read."""
    lines = probe.ask(_KERNEL_LOG).stdout.splitlines()
    return next((line for line in reversed(lines) if f"init: starting service '{name}'" in line), "")
