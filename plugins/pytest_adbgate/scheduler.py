"""Keeps each device's checks on one pytest-xdist worker, in their order.

When a test takes `devices`, that is one worker for the whole run.

Two private names of pytest-xdist 3.8 to 3.x stand here, and nowhere else. `_split_scope` is the only way to
group items by other than a mark. `sched` is replaced, as `pytest_xdist_make_scheduler` comes before
collection, when a run may not be known as a verification. test_scheduler.py fails if either moves.
"""

from collections.abc import Sequence
from typing import Any

import pytest
from xdist.scheduler import LoadScopeScheduling

from pytest_adbgate import fleet


class ByDevice(LoadScopeScheduling):
    splits = False

    def _split_scope(self, nodeid: str) -> str:
        return fleet.tag_in(nodeid) if self.splits else ""


def schedule_by_device(config: pytest.Config, devices: int, nodeids: Sequence[str]) -> None:
    session: Any = config.pluginmanager.get_plugin("dsession")
    if not isinstance(session.sched, ByDevice):
        nodes, session.sched = session.sched.nodes, ByDevice(config, session.log)
        session.sched.splits = devices > 1 and fleet.ALL not in map(fleet.tag_in, nodeids)
        for node in nodes:
            session.sched.add_node(node)
