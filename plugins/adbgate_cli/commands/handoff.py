"""`adbgate handoff`"""

import argparse
import os
from datetime import datetime
from pathlib import Path

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.text import counted, visible
from adbgate.history.handoff.cover_page import WARNING, private_data
from adbgate.history.handoff.gathering import folder_of, gather
from adbgate.history.handoff.members import BUILD_LOG, NOTES, PAGE, SUITE, Handoff, HashedFile
from adbgate.history.handoff.packing import write_zip
from adbgate.model.record import ATTACHMENTS
from adbgate.model.verdict import decide
from adbgate.reports.wording import first_few
from adbgate_cli.arguments import RefusingParser, not_empty
from adbgate_cli.tree.build_log import end_of_build_log


def run(args: list[str]) -> int:
    """Pack a report in a zip, and print what it holds and what of that may be private."""
    given = _parser().parse_args(args)
    report, output = Path(given.report), Path(given.output)
    _check_output(output, folder_of(report))
    handoff = gather(report, given.suite, given.recording and Path(given.recording))
    _add_build_log(handoff, folder_of(report))
    write_zip(handoff, output)
    parts = dict.fromkeys(name.partition("/")[0] + ("/" if "/" in name else "") for name in handoff.members)
    say(
        f"handoff: {output}, of the run {handoff.record.run_id}, which was {decide(handoff.record).result}",
        f"packed: {', '.join([PAGE, *parts])} ({counted(len(handoff.members) + 1, 'file')})",
        *first_few(handoff.notes, 20, f" in {NOTES}"),
        WARNING,
        *(f"  {line}" for line in private_data(handoff)),
    )
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = RefusingParser(
        prog="adbgate handoff",
        description=f"Packs a run's reports, attachments, suite and recording in one zip, with a {PAGE}.",
        epilog="Exit status: 0 when the zip is written, whatever the run's result; otherwise 2.",
    )
    add = parser.add_argument
    add("report", metavar="REPORT", type=not_empty, help="report.html, evidence.json or their folder")
    add("--output", metavar="FILE.zip", required=True, help="the zip to write; a new file")
    add(
        "--suite",
        metavar="SUITE",
        action="append",
        default=[],
        help="the run's suite, if it is not found; repeat it for several",
    )
    add("--recording", metavar="FILE", type=not_empty, help="the run's recording, if it is not found")
    return parser


def _check_output(output: Path, folder: Path) -> None:
    """Raise Refused unless --output names a new zip outside the run's attachments."""
    why = ""
    if output.suffix.lower() != ".zip":
        why = "must name a file that ends in .zip"
    elif os.path.lexists(output):
        why = "exists already, and a handoff replaces nothing"
    elif Path(os.path.realpath(output)).is_relative_to(folder / ATTACHMENTS):
        why = "lies among the run's attachments"
    if why:
        raise Refused(visible(f"--output={output} {why}"))


def _add_build_log(handoff: Handoff, folder: Path) -> None:
    """Add the end of the build's log, if the run was a feature's."""
    record = handoff.record
    if not record.chain:
        return
    members = handoff.members.items()
    suite = [
        file.path.parent for name, file in members if isinstance(file, HashedFile) and name.startswith(SUITE)
    ]
    log = end_of_build_log(
        record.chain, datetime.fromisoformat(record.started_at), [*suite[:1], folder, Path.cwd()]
    )
    if log is None:
        handoff.notes.append(
            f"left out: no build log of {record.chain.feature} was found; run this in its tree"
        )
        return
    if handoff.add(BUILD_LOG, log) and not record.chain.build_id:
        handoff.notes.append(
            f"unproven: the run had no build, so {BUILD_LOG} is of the last attempt before it"
        )
