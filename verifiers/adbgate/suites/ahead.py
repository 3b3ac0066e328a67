"""What the sidebar suite is going to ask, so that it can be sent beside the baseline checks' queries."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from adbgate.android.packages import package_queries
from adbgate.android.services import service_check
from adbgate.run.bundled import BUNDLED
from adbgate.session.query import Question


def queries_of(files: Collection[Path]) -> list[Question[Any]]:
    """Return the queries of the sidebar's own two checks, if its file is among these."""
    return [*package_queries(None), service_check("sidebar")] if BUNDLED["sidebar"].path in files else []
