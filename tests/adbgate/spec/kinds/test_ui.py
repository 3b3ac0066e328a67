from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adbgate.android.screen.ui import Node, Ui, parse_dump_problem, parse_hierarchy
from adbgate.model.cause import Cause
from adbgate.model.errors import Garbled
from adbgate.model.record import Status
from adbgate.session.query import Answer
from adbgate.spec.kinds.ui import UiCheck
from fakes import BREAKAGES, device_on

TITLE = "com.android.sidebar:id/title"


@pytest.mark.parametrize(
    ("profile", "table", "status"),
    [
        ({}, {"id": TITLE}, Status.PASS),
        ({}, {"id": "title", "text": "Sidebar"}, Status.PASS),
        ({}, {"id": "panel", "text": "Sidebar"}, Status.FAIL),
        ({}, {"id": "other:id/title"}, Status.FAIL),
        ({}, {"text": "Side"}, Status.FAIL),
        ({}, {"text": "Side", "absent": True}, Status.PASS),
        ({}, {"text": "Sidebar", "absent": True}, Status.FAIL),
        ({"views": {TITLE: {"text": "<é & '\">\n"}}}, {"text": "<é & '\">\n"}, Status.PASS),
        ({"views": {TITLE: {"bounds": "[0,0][0,0]"}}}, {"id": TITLE}, Status.FAIL),
        ({"displays": [0, 2], "views": {TITLE: {"display": 2}}}, {"id": TITLE}, Status.PASS),
        ({"uiautomator": "active_window_only"}, {"id": TITLE}, Status.PASS),
        ({"uiautomator": "silent_window"}, {"id": TITLE}, Status.PASS),
        ({"uiautomator": "silent_window"}, {"id": "gone"}, Status.SKIP),
        ({"uiautomator": "no_windows"}, {"id": TITLE}, Status.PASS),
        *(
            ({"uiautomator": how}, {"id": "gone", "absent": True}, Status.SKIP)
            for how in ("active_window_only", "no_windows", "silent_window", "never_idle", "null_root")
        ),
    ],
)
def test_verdicts(serve, profile, table, status):
    line = serve(profile).check(UiCheck, **table)
    assert (line.status, len(line.screenshots)) == (status, 1)


def test_each_dump_has_a_fresh_path_and_is_removed(serve):
    bench = serve()
    before, probe = dict(bench.fake.profile.files), bench.probe(shared=True)
    node = Node(TITLE, "Sidebar", "com.android.sidebar", 0, (0, 0, 320, 640))
    assert device_on(probe).ui(id="title") == device_on(probe).ui(text="Sidebar") == Ui(True, (node,))
    assert len({command for command in bench.fake.commands if command.startswith("uiautomator")}) == 2
    assert bench.fake.profile.files == before


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("command", ["^uiautomator", "^cat /data/local"])
def test_a_broken_query_fails_and_still_cleans_up(serve, command, how):
    bench = serve()
    bench.break_query(command, how)
    line = bench.check(UiCheck, id="gone", absent=True)
    assert (line.status, line.cause) == (Status.FAIL, BREAKAGES[how])
    assert not [path for path in bench.fake.profile.files if "adbgate-ui" in path]


def test_a_failed_removal_changes_no_verdict(serve):
    bench = serve()
    bench.break_query("^rm", "error")
    assert bench.check(UiCheck, id=TITLE, within=1).cause is Cause.OK


@pytest.mark.parametrize(
    ("xml", "reason"),
    [
        (b'<!DOCTYPE h [<!ENTITY a "b">]><hierarchy>&a;</hierarchy>', "DTD"),
        ("<!DOCTYPE h><hierarchy/>".encode("utf-16"), "DTD|well-formed"),
        (b"<hierarchy>&a;</hierarchy>", "well-formed"),
        (b"<hierarchy>", "well-formed"),
        (b"<?xml version='1.0' encoding='nonsense'?><html/>", "hierarchy of views"),
        (b"<hierarchy><node/></hierarchy>", "bounds"),
    ],
)
def test_bad_xml_is_garbled(xml, reason):
    with pytest.raises(Garbled, match=reason):
        parse_hierarchy(Answer(xml))


@pytest.mark.parametrize("table", [{}, {"absent": True}, {"text": ""}, {"id": ""}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        UiCheck.model_validate(table)


@pytest.mark.parametrize("parse", [parse_dump_problem, parse_hierarchy])
@given(st.lists(st.binary() | st.sampled_from([b"<displays>", b"<display/>", b"</displays>", b"ERROR: "])))
def test_parsers_give_a_value_or_garbled(parse, parts):
    with suppress(Garbled):
        parse(Answer(b"".join(parts)))


def test_a_mistyped_id_suggests_the_nearest(serve):
    probe = serve().probe()
    assert not device_on(probe).ui(id="pannel").shown
    assert [list(why(probe)) for why in probe.evidence.likely_causes] == [
        ["the nearest names on the device: panel"]
    ]


@pytest.mark.parametrize(
    ("query_timeout", "timeout", "deadline"), [(10, None, 30), (50, None, 50), (50, 20, 20)]
)
def test_a_dump_has_a_deadline_of_its_own(serve, query_timeout, timeout, deadline):
    bench = serve(query_timeout=query_timeout)
    bench.device().ui(id="title", timeout=timeout)
    assert [seconds for command, seconds in bench.transport.deadlines if "uiautomator" in command] == [
        deadline
    ]


def test_only_a_window_without_a_hierarchy_is_silent():
    windows = (
        '<window title="A"><window title="B"><hierarchy/></window></window>'
        '<window title="D"><window title="C"/><window title="E"><hierarchy/></window><hierarchy/></window>'
    )
    xml = f'<displays><display id="0">{windows}</display></displays>'
    assert parse_hierarchy(Answer(xml.encode())).silent_windows == ("A", "C")


def test_another_tool_may_hold_ui_automation(serve):
    bench = serve({"uiautomator": "held"})
    line = bench.check(UiCheck, id="gone", absent=True)
    assert (line.status, "UiAutomation" in line.message, bench.run_faults()) == (Status.SKIP, True, [])
