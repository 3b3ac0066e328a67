"""Takes a bugreport with `bugreportz`, which has dumpstate write a zip and then prints where it is."""

import re
import shlex
import zipfile
from contextlib import suppress

from adbgate._util.text import quote
from adbgate.model.errors import Garbled
from adbgate.run.collecting.asking import Asker
from adbgate.session.query import ANY_EXIT_CODE, Answer, Query, whole_answer
from adbgate.session.session import Session
from adbgate.session.staging import LeftOut, Staged, stage

LONGEST = 900
"""Seconds. bugreportz itself gives up after ten minutes of silence."""
LARGEST = 512 * 2**20

_TIDYING_SECONDS = 10
_MADE = re.compile(r"OK:(/.{0,500}bugreport.{0,500}\.zip)")


def parse_path(answer: Answer) -> str:
    """Return the path of the zip. The exit status says nothing: it is 0 also when dumpstate fails."""
    for line in answer.lines():
        if line.startswith("FAIL:"):
            raise Garbled(f"bugreportz says {quote(line.removeprefix('FAIL:'))}")
        made = _MADE.fullmatch(line)
        if made and line.isprintable():
            return made[1]
    raise Garbled(f"expected the path of a zip from bugreportz, got {answer.complaint()}")


def take_bugreport(session: Session, gone: str) -> Staged:
    """Take a bugreport, and remove its zip from the device. Raise LeftOut if that fails."""
    asker = Asker(session, LONGEST, gone)
    path = asker.ask(Query("bugreportz", parse_path, ANY_EXIT_CODE, timeout=LONGEST, limit=2**20))
    try:
        pieces = asker.output_of(shlex.join(["cat", path]))
        file = stage(pieces, "bugreport.zip", "bugreport", "the bugreport", LARGEST)
    finally:
        with suppress(LeftOut):
            Asker(session, _TIDYING_SECONDS).ask(Query(shlex.join(["rm", "-f", path]), whole_answer))
    if not zipfile.is_zipfile(file.path):
        file.discard()
        raise LeftOut("what the device sent is not a whole zip")
    return file
