"""[[log]]"""

import pytest
from pydantic import ValidationError

from adbgate.model.record import Status
from adbgate.spec.kinds.log import LogCheck
from support.fakes import BREAKAGES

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


@pytest.mark.parametrize(
    ("written", "asked", "matches"),
    [
        ("Side: bar", "Side: bar", True),
        ("Side: bar", "Side", False),
        ("SidebarPanel: core", "SidebarPanel: core", True),
        ("SidebarPanel: core", "SidebarPanel", False),
        ("Sidebar\n  300.0 1 1 I Other", "Other", False),
        ("T" * 200, "T" * 200, True),
    ],
)
def test_a_tag_is_compared_whole(serve, written, asked, matches):
    found, absent = verdicts(serve({"logs": [READY | {"tag": written}]}), tag=asked)
    assert (found is Status.PASS, absent is Status.PASS) == (matches, not matches)


def test_a_tag_that_logcat_prints_alike_is_neither_found_nor_absent(serve):
    assert verdicts(serve({"logs": [READY | {"tag": "pad  "}]}), tag="pad") == [Status.FAIL, Status.SKIP]


def test_a_message_does_not_lengthen_its_tag(serve):
    bench = serve({"logs": [READY | {"tag": "SidebarPanel", "message": "core: ready"}]})
    assert verdicts(bench, tag="SidebarPanel: core") == [Status.FAIL, Status.PASS]


def test_a_log_may_be_longer_than_other_answers(serve):
    noise = READY | {"message": "x" * 4000, "repeat": 17_000}
    bench = serve({"logs": [noise, READY]}, query_timeout=60)
    assert bench.check(LogCheck, matches="ready").status is Status.PASS
    assert bench.session.log.boots[0].store.count == 17_001


@pytest.mark.parametrize(
    "canned",
    [
        {"matches": "^logcat"},
        {"run": "logcat -b crash,main,system -d -v threadtime,epoch,nsec,printable '*:V'"},
    ],
)
def test_a_profile_that_cans_the_log_as_text_keeps_its_verdict(serve, canned):
    text = "--------- beginning of main\n     300.000000000     7     7 I Sidebar : panel ready\n"
    assert verdicts(serve({"commands": [canned | {"stdout": text}]}), tag="Sidebar") == [
        Status.PASS,
        Status.FAIL,
    ]


def test_by_default_the_line_must_be_there(serve):
    assert serve().check(LogCheck, matches="ready").status is Status.FAIL


BANNER = {"buffer": "kernel", "tag": "", "message": "Linux version 6.1"}
BUG = {"buffer": "kernel", "tag": "BUG", "message": "scheduling while atomic"}


@pytest.mark.parametrize(
    ("logs", "status"),
    [([BANNER], "PASS"), ([BANNER, BUG], "FAIL"), ([], "SKIP"), ([BUG | {"tag": "a"}], "SKIP")],
)
def test_a_kernel_line_is_absent_only_from_a_whole_kernel_log(serve, logs, status):
    table = {"matches": "BUG: scheduling", "buffers": ["kernel"], "absent": True}
    assert serve({"logs": logs}).check(LogCheck, **table).status == status
