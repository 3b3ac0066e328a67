"""What a bundled suite is going to ask, so that it can be sent beside the first three checks' queries."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from adbgate.queries.packages import package
from adbgate.queries.services import service
from adbgate.suites import BUNDLED
from adbgate.watch import Question


def questions_for(files: Iterable[Path]) -> list[Question]:
    if BUNDLED["sidebar"].path not in files:
        return []
    return [partial(package, name="com.android.sidebar"), partial(service, name="sidebar")]
