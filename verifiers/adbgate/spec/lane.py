"""Runs a stretch of spec checks on one device, ahead of the pytest items that report them.

Checks that only look run side by side. One that acts or polls waits for all before it, and runs alone.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from itertools import groupby

from adbgate._util.background import in_background
from adbgate.model.record import Check
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.spec.judging import SpecCheck, judge

WORKERS_PER_KIND = 4


class Lane:
    def __init__(self, checks: Mapping[str, SpecCheck], reach: Callable[[], MonitoredDevice]) -> None:
        self._checks = checks
        self.lines: dict[str, Future[Check]] = {check_id: Future() for check_id in checks}
        in_background(lambda: self._run(reach()))

    def _run(self, monitored: MonitoredDevice) -> None:
        for alone, stretch in groupby(self._checks, lambda check_id: self._checks[check_id].runs_alone):
            # A queue for each kind, or every worker would wait on the first kind's one shared query.
            queues: dict[object, deque[str]] = defaultdict(deque)
            for check_id in stretch:
                queues[alone or type(self._checks[check_id].kind)].append(check_id)
            workers = [
                q for q in queues.values() for _ in range(1 if alone else min(len(q), WORKERS_PER_KIND))
            ]
            wait([in_background(partial(self._work, queue, monitored)) for queue in workers])

    def _work(self, queue: deque[str], monitored: MonitoredDevice) -> None:
        with suppress(IndexError):
            while monitored.reachable and not monitored.closing:
                check_id = queue.popleft()
                try:
                    self.lines[check_id].set_result(judge(self._checks[check_id], check_id, monitored))
                except BaseException as error:
                    self.lines[check_id].set_exception(error)
