"""What a bundled suite is going to ask, so that it can be sent beside the first three checks' queries."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from adbgate.android.packages import package
from adbgate.android.services import service
from adbgate.monitors.monitored_device import Question
from adbgate.run.bundled import BUNDLED


def questions_for(files: Iterable[Path]) -> list[Question]:
    if BUNDLED["sidebar"].path not in files:
        return []
    return [partial(package, name="com.android.sidebar"), partial(service, name="sidebar")]
