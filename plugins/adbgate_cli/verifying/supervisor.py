"""The parent of a verification: forks the child that runs pytest, and gives the verdict from its events.

The child cannot print after the verdict, choose the exit status or write a report.
"""

import signal
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from adbgate._util.clock import now
from adbgate._util.interrupts import GRACE, GRACE_TO_PUT_BACK, STOPPING
from adbgate._util.refusal import FOLDER_IS_GONE, Refused, has_working_folder, require_sockets
from adbgate.reports.folder import ReportFolder
from adbgate.session.events import HtmlPage, Refusal, Stopped
from adbgate_cli import startup
from adbgate_cli.arguments import likely_typos
from adbgate_cli.verifying import addopts, argument_files
from adbgate_cli.verifying.child import run_pytest
from adbgate_cli.verifying.forking import Child, fork
from adbgate_cli.verifying.progress import Progress
from adbgate_cli.verifying.request import Request, withdraw_html_page

if TYPE_CHECKING:
    from adbgate.reports.publish import PublishedRun
    from adbgate.run.collector import ResultCollector

PYTEST_USAGE_ERROR = 4
NOT_STARTED = "pytest could not start; its message is above"


def supervise(request: Request, folders: list[ReportFolder]) -> "PublishedRun":
    """Run a verification in a child process, and write its reports. Raise Refused for bad input."""
    if request.refusal:
        raise Refused(request.refusal)
    if not has_working_folder():
        raise Refused(FOLDER_IS_GONE)
    words = list(argument_files.expanded([*addopts.of_environment(), *request.words]))
    page = withdraw_html_page(request)
    require_sockets()
    child = fork(partial(run_pytest, request))
    interrupts = _pass_signals_on(child)
    # The parent loads the rest while the child loads pytest.
    with startup.loading():
        from adbgate.reports.publish import publish
        from adbgate.reports.terminal import SoakProgress
        from adbgate.run.collector import ResultCollector

        collector = ResultCollector(after_round=SoakProgress())
        startup.prepare_reports()
    if page:
        collector.add(HtmlPage(str(page)))
    _follow(child, collector, interrupts)
    status = child.wait(GRACE)
    if interrupts:
        collector.add(Stopped("interrupted"))
    if status == PYTEST_USAGE_ERROR and not collector.finished:
        collector.add(Refusal("\n".join([NOT_STARTED, *likely_typos(words)])))
    elif status or not collector.finished:
        how = f"was killed by signal {-status}" if status < 0 else f"quit with status {status}"
        collector.add(Stopped(f"pytest {how}"))
    # A conftest or a plugin can name a folder too.
    named = collector.setup and collector.setup.report_dir
    if named and Path(named).absolute() not in [folder.path for folder in folders]:
        folders = [*folders, replace(folders[0], path=Path(named).absolute())]
    return publish(collector, *folders, after_pytest_summary=not request.is_self_contained)


def _pass_signals_on(child: Child) -> list[int]:
    """Stop the child at each signal that stops a run. Return a list that gains each signal as it comes."""
    received: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        child.send_signal(number if received and number == signal.SIGINT else signal.SIGTERM)
        received.append(number)

    for number in STOPPING:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, pass_on)
    return received


def _follow(child: Child, collector: "ResultCollector", interrupts: list[int]) -> None:
    """Collect the child's events until it ends. Kill it if it hangs, or lingers once it should have ended."""
    progress, ending_since = Progress(sys.stderr), None
    for event in child.events():
        if event:
            collector.add(event)
        progress.show(event)
        if collector.finished or interrupts:
            ending_since = ending_since or now()
        if event and not ending_since:
            continue
        grace = GRACE_TO_PUT_BACK if collector.has_values_to_put_back() else GRACE
        hangs = not event and collector.overdue(grace) and not _may_be_debugging()
        if hangs or (ending_since and now() - ending_since > grace):
            collector.add(Stopped("interrupted" if interrupts else "pytest would not end, and was killed"))
            child.send_signal(signal.SIGKILL)
    progress.clear()


def _may_be_debugging() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()
