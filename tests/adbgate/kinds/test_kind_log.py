"""[[log]]"""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adbgate.errors import Garbled
from adbgate.kinds.log import LogCheck
from adbgate.queries.log import log
from adbgate.queries.logcat import parse_log
from adbgate.queries.query import Answer
from adbgate.record import Status
from fakes import BREAKAGES

READY = {"message": "panel ready", "buffer": "main", "tag": "Sidebar", "priority": "I", "at": "300"}


def verdicts(bench, **table):
    return [bench.check(LogCheck, matches="ready", absent=absent, **table).status for absent in (False, True)]


def test_a_line_that_is_there(serve):
    bench = serve({"logs": [READY]}, since="300")
    assert verdicts(bench, tag="Sidebar", priority="I") == [Status.PASS, Status.FAIL]
    line = bench.check(LogCheck, matches="ready", absent=True)
    assert line.message == 'has 1 line since 300, but should be absent: "panel ready"'


@pytest.mark.parametrize(
    ("record", "table"),
    [
        ({"at": "199"}, {}),
        ({}, {"tag": "Side bar"}),
        ({}, {"priority": "W"}),
        ({}, {"buffers": ["events"]}),
        ({"tag": "adbd", "message": "adbd service requested 'shell,v2,raw:echo ready\necho ready'"}, {}),
    ],
)
def test_a_line_that_does_not_count(serve, record, table):
    assert verdicts(serve({"logs": [READY | record]}, since="200"), **table) == [Status.FAIL, Status.PASS]


@pytest.mark.parametrize(
    ("properties", "table", "hidden"),
    [
        ({"persist.log.tag": "Settings"}, {}, True),
        ({"log.tag.Sidebar": "S"}, {}, True),
        ({"log.tag.Sidebar": "S"}, {"tag": "Other"}, False),
        ({"log.tag.stats_log": "I"}, {}, False),
        ({"log.tag": "I"}, {"tag": "Sidebar"}, True),
        ({"log.tag": "I"}, {"priority": "I"}, False),
    ],
)
def test_a_level_that_may_hide_the_line_is_skip(serve, properties, table, hidden):
    expected = [Status.SKIP] * 2 if hidden else [Status.FAIL, Status.PASS]
    assert verdicts(serve({"properties": properties}), **table) == expected


def test_a_window_that_has_not_begun_is_skip(serve):
    assert verdicts(serve(since="99999999999")) == [Status.SKIP] * 2


def test_the_observer_gives_messages_as_written(serve):
    probe = serve({"logs": [READY | {"message": "a\\b"}]}).probe()
    assert log(probe, r"^a\\b$") == [(300 * 10**9, 4321, "I", "Sidebar", "a\\b")]
    with pytest.raises(ValueError, match="not a list of log buffers"):
        log(probe, "a", buffers=["main -c"])


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_is_not_absence(serve, how, cause):
    bench = serve()
    bench.break_query("logcat", how)
    line = bench.check(LogCheck, matches="ready", absent=True)
    assert (line.status, line.cause) == (Status.FAIL, cause)


@pytest.mark.parametrize("table", [{}, {"matches": ".*"}, {"matches": "("}, {"matches": "a", "buffers": []}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        LogCheck.model_validate(table)


@given(st.binary(max_size=30))
def test_a_damaged_log_raises_nothing_but_garbled(junk):
    with suppress(Garbled):
        assert parse_log(Answer(b"  1.5 2 2 I a: " + junk + b"\n"))[0].tag == "a"


def test_by_default_the_line_must_be_there(serve):
    assert serve().check(LogCheck, matches="ready").status is Status.FAIL
