"""The `device` fixture's object: what a test may ask."""

import shlex
from collections.abc import Callable, Collection, Sequence
from functools import partial, wraps
from importlib import import_module
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

from adbgate._util.nearest import similar_names
from adbgate.actions import Actions
from adbgate.android import likely_causes, start_failures
from adbgate.android.crashes.in_window import crashes
from adbgate.android.crashes.stability import stability
from adbgate.android.denials import denials
from adbgate.android.files import file
from adbgate.android.flags import flag
from adbgate.android.init_services import init_service
from adbgate.android.logs.lines import log
from adbgate.android.logs.reading import mark
from adbgate.android.packages import package
from adbgate.android.processes import Process, process
from adbgate.android.properties import visible_property
from adbgate.android.screen.screenshots import screenshot
from adbgate.android.screen.ui import ui
from adbgate.android.selinux import selinux
from adbgate.android.services import SERVICES, Service, service
from adbgate.android.settings import device_config, setting
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.attaching import attach
from adbgate.session.failures import Suspect
from adbgate.session.measuring import measure
from adbgate.session.probe import Probe
from adbgate.session.query import ANY_EXIT_CODE, Answer, Query, whole_answer

if TYPE_CHECKING:
    from adbgate.spec.kinds.activity import activity
    from adbgate.spec.kinds.apex import apex
    from adbgate.spec.kinds.app_function import app_function
    from adbgate.spec.kinds.binder_call import binder_call
    from adbgate.spec.kinds.feature import feature
    from adbgate.spec.kinds.hal import hal
    from adbgate.spec.kinds.instrumentation import instrumentation
    from adbgate.spec.kinds.kernel_config import kernel_config
    from adbgate.spec.kinds.kernel_module import kernel_module
    from adbgate.spec.kinds.layer import layer
    from adbgate.spec.kinds.memory import memory
    from adbgate.spec.kinds.mount import mount
    from adbgate.spec.kinds.overlay import overlay
    from adbgate.spec.kinds.selinux_access import selinux_access

P = ParamSpec("P")
T = TypeVar("T")


def _method(observe: Callable[Concatenate[Probe, P], T]) -> Callable[Concatenate["Device", P], T]:
    """A function of a probe as a method, with its own parameters, result and docstring."""

    @wraps(observe)
    def method(device: "Device", /, *args: P.args, **kwargs: P.kwargs) -> T:
        __tracebackhide__ = True
        return observe(device.probe, *args, **kwargs)

    return method


class _KindCall:
    """`device.NAME` is the function NAME in spec/kinds/NAME.py. It is imported on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, device: "Device | None", owner: type) -> Any:
        function = getattr(import_module(f"adbgate.spec.kinds.{self._name}"), self._name)
        return _method(function).__get__(device, owner)


def _of_kind(
    typed: Callable[[], Callable[Concatenate[Probe, P], T]],
) -> Callable[Concatenate["Device", P], T]:
    """`typed` is never called. It gives type checkers and editors the call's signature."""
    return cast(Callable[Concatenate["Device", P], T], _KindCall())


class Device(Actions):
    """One pinned device. When it cannot tell, a method raises QueryFailed, and the run ends in FAIL."""

    def __init__(self, monitored: MonitoredDevice) -> None:
        self.monitored = monitored
        self.probe = Probe(monitored.session)
        """The running check's way to the device. This and `monitored` are for adbgate's own use."""

    def __repr__(self) -> str:
        return f"<device {self.serial}>"

    @property
    def serial(self) -> str:
        return self.probe.session.target.serial

    def shell(
        self,
        command: str | Sequence[str],
        *,
        exit_codes: Collection[int] | None = (0,),
        timeout: float | None = None,
    ) -> Answer:
        """Runs a command line, or a list of words that are quoted for you.

        Any status outside `exit_codes` is a failed query; None accepts all.
        """
        __tracebackhide__ = True
        return self.ask(command, whole_answer, exit_codes=exit_codes, timeout=timeout)

    def ask(
        self,
        command: str | Sequence[str],
        parse: Callable[[Answer], T],
        *,
        exit_codes: Collection[int] | None = (0,),
        timeout: float | None = None,
    ) -> T:
        """As `shell`, through a parser. When that raises Garbled, the query has failed."""
        __tracebackhide__ = True
        line = command if isinstance(command, str) else shlex.join(command)
        accepted = ANY_EXIT_CODE if exit_codes is None else tuple(exit_codes)
        return self.probe.ask(Query(line, parse, accepted, timeout, from_suite=True))

    def service(self, name: str) -> Service:
        found = service(self.probe, name)
        if not found.registered:
            self.probe.evidence.suspects.append(Suspect(name))
            self.probe.evidence.likely_causes += [
                partial(start_failures.of_interface, name),
                partial(likely_causes.denials_that_mention, name),
                partial(likely_causes.crashes_that_mention, name),
                lambda probe: similar_names(name, probe.ask(SERVICES)),
            ]
        return found

    def process(self, name: str) -> Process:
        """By the program's name without its directory, or by an app's process name."""
        __tracebackhide__ = True
        self.probe.evidence.likely_causes.append(partial(start_failures.of_process, name))
        return process(self.probe, name)

    getprop = _method(visible_property)
    setting = _method(setting)
    device_config = _method(device_config)
    flag = _method(flag)
    init_service = _method(init_service)
    package = _method(package)
    file = _method(file)
    selinux = _method(selinux)
    denials = _method(denials)
    stability = _method(stability)
    log = _method(log)
    ui = _method(ui)
    screenshot = _method(screenshot)
    crashes = _method(crashes)
    mark = _method(mark)
    attach = _method(attach)
    measure = _method(measure)

    activity = _of_kind(lambda: activity)
    apex = _of_kind(lambda: apex)
    app_function = _of_kind(lambda: app_function)
    binder_call = _of_kind(lambda: binder_call)
    feature = _of_kind(lambda: feature)
    hal = _of_kind(lambda: hal)
    instrumentation = _of_kind(lambda: instrumentation)
    kernel_config = _of_kind(lambda: kernel_config)
    kernel_module = _of_kind(lambda: kernel_module)
    layer = _of_kind(lambda: layer)
    memory = _of_kind(lambda: memory)
    mount = _of_kind(lambda: mount)
    overlay = _of_kind(lambda: overlay)
    selinux_access = _of_kind(lambda: selinux_access)
