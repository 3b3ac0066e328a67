"""How an excuse is matched against faults."""

from dataclasses import replace

import pytest

from adbgate.model.excuses import Excuse, match
from adbgate.model.faults import Fault, Sort

CRASH = Fault(sort=Sort.CRASH, name="a", source="event", pid=7, time_ns=15)
ONE = Excuse(
    {Sort.CRASH},
    lambda fault: fault.name == "a",
    sources={"event", "file"},
    pid=7,
    during=(10, 20),
    once=True,
)


def covered(excuses, faults):
    return [bool(covering) for covering in match(excuses, faults)]


@pytest.mark.parametrize(
    "other",
    [
        {"sort": Sort.RESTART},
        {"name": "b"},
        {"source": "log"},
        {"pid": 8},
        {"time_ns": 9},
        {"time_ns": 21},
        {"time_ns": None},
    ],
)
def test_it_covers_what_it_names_where_it_names_it(other):
    assert covered([ONE], [replace(CRASH, **other), CRASH]) == [False, True]


def test_each_covers_the_earliest_fault_of_each_source():
    faults = [replace(CRASH, time_ns=20), replace(CRASH, time_ns=10), replace(CRASH, source="file", pid=0)]
    assert covered([ONE], faults) == [False, True, True]
    assert covered([replace(ONE, during=(5, 20)), ONE], faults) == [True, True, True]
    assert covered([replace(ONE, once=False)], faults) == [True, True, True]
