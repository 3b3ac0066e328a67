"""`--alluredir`: adds the run's verdict to allure-pytest's results.

Those are of tests alone, so they are all green after a crash at the closing look, or with a check left out.
"""

import hashlib
import json
import time
import uuid
from contextlib import suppress

from adbgate._util.console import safe_lines
from adbgate._util.refusal import Refused
from adbgate._util.writing import replace_files
from adbgate.model.record import Record, Result
from adbgate.model.verdict import UNFINISHED, Verdict, decide
from adbgate.reports.wording import caveats, first_few
from pytest_adbgate import fleet
from pytest_adbgate.verification import Verification

_STATUSES = {Result.PASS: "passed", Result.FAIL: "failed", Result.INCOMPLETE: "broken"}


def join(verification: Verification) -> None:
    """Follow a session that was given `--alluredir`. Nothing is written unless it is a verification."""
    if not fleet.is_worker(verification.config):
        result = VerdictResult(verification)
        verification.before_checks.append(result.open)
        verification.copy_record().readers.append(result.close)


class VerdictResult:
    """One result file in Allure's format. It says INCOMPLETE until the run has ended."""

    def __init__(self, verification: Verification) -> None:
        config = verification.config
        self._folder = config.invocation_params.dir / config.option.allure_report_dir
        self._id = str(uuid.uuid4())
        self._started = time.time()

    def open(self) -> None:
        try:
            self._write(UNFINISHED, self._id, [])
        except OSError as error:
            raise Refused(f"--alluredir: cannot write in {self._folder}: {error.strerror}") from None

    def close(self, record: Record) -> None:
        # Allure takes results of one history for retries and shows the last, so each device has its own.
        history = " ".join([record.suite.name, *(device.name for device in record.devices)])
        with suppress(OSError):  # The result stays INCOMPLETE.
            self._write(decide(record), history, caveats(record))

    def _write(self, verdict: Verdict, history: str, notes: list[str]) -> None:
        lines = [verdict.last_line, *first_few(verdict.reasons), *notes]
        result = {
            "uuid": self._id,
            "historyId": hashlib.sha256(history.encode(errors="replace")).hexdigest(),
            "name": "adbgate verdict",
            "fullName": "adbgate#verdict",
            "status": _STATUSES[verdict.result],
            "statusDetails": {"message": safe_lines(lines, cut=True)},
            "labels": [{"name": "suite", "value": "adbgate"}],
            "start": round(self._started * 1000),
            "stop": round(time.time() * 1000),
        }
        replace_files(self._folder, {f"{self._id}-result.json": json.dumps(result)})
