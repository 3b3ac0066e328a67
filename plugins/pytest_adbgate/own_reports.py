"""Under plain pytest there is no parent, so the plugin collects the results and writes the reports."""

from argparse import Namespace

from adbgate._util.console import final_status, make_streams_safe, refuse
from adbgate._util.refusal import Refused
from adbgate.lab.options import report_dir_of, source_of
from adbgate.reports.folder import ReportFolder, open_folder
from adbgate.reports.publish import publish
from adbgate.reports.terminal import SoakProgress
from adbgate.run.collector import ResultCollector
from adbgate.session.channel import read_event


class OwnReports:
    """The collector and the report folder of a run under plain pytest."""

    def __init__(self) -> None:
        self._collector = ResultCollector(after_round=SoakProgress())
        self._folders: list[ReportFolder] = []

    @property
    def is_open(self) -> bool:
        return bool(self._folders)

    def open(self, given: Namespace) -> None:
        """Replace the older reports with placeholders, once. Raise Refused if they cannot be written."""
        self._folders = self._folders or [open_folder(report_dir_of(given), source_of(given))]

    def receive(self, message: bytes) -> None:
        """Take a message of the run's channel."""
        self._collector.add(read_event(message))

    def publish(self) -> int:
        """Write the reports, print the verdict or the refusal, and return the exit status."""
        make_streams_safe()  # pytest may have put the original ones back.
        try:
            status = publish(self._collector, *self._folders, after_pytest_summary=True).show()
        except Refused as error:
            status = refuse(str(error))
        return final_status(status)
