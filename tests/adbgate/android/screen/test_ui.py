from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.screen.hierarchy import Hierarchy, Node, parse_dump_problem, parse_hierarchy
from adbgate.android.screen.ui import Ui
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer
from support.fakes import device_on

DUMPED = "UI hierchary dumped to: /a\n"
SCREEN = (
    '<displays><display id="0">'
    '<node resource-id="a:id/panel" text="Hello" bounds="[0,0][9,9]"/>'
    "</display></displays>"
)
TITLE = "com.android.sidebar:id/title"


@pytest.mark.parametrize(
    "answer",
    [
        Answer(SCREEN.encode(), b"cat: I/O error\n", 1),
        Answer(b"", b"No such file\n"),
        Answer(SCREEN.replace('"0"', '"0x"').encode()),
        Answer(SCREEN.replace("9]", "9]x").encode()),
    ],
)
def test_a_nearly_right_answer_is_garbled(answer):
    with pytest.raises(Garbled):
        parse_hierarchy(answer)


@pytest.mark.parametrize("bounds", [(0, 0, 0, 9), (0, 0, 9, 0)])
def test_a_line_has_no_area(bounds):
    assert Node("", "", "", 0, bounds).has_area is False


def test_a_warning_beside_the_path_is_no_problem():
    assert parse_dump_problem(Answer(f"WARNING: linker\n{DUMPED}".encode())) is None


def test_a_missing_dump_shows_no_windows():
    assert parse_hierarchy(Answer(b"", b"No such file\n", 1)) == Hierarchy((), all_windows=False)


@pytest.mark.parametrize(
    ("said", "dump", "why", "reading"),
    [("ERROR: not idle\n", SCREEN, "not idle", "unfired"), (DUMPED, "<displays/>", "no views", "fired")],
)
def test_a_failed_or_empty_dump_does_not_show_absence(serve, said, dump, why, reading):
    bench = serve()
    bench.add_fault(command="^uiautomator", kind="error", status=0, stdout=said, stderr="")
    bench.add_fault(command="^cat ", kind="error", status=0, stdout=dump, stderr="", expect=reading)
    with pytest.raises(Unobservable, match=why):
        device_on(bench.probe()).ui(id="other")


@pytest.mark.parametrize("wanted", [{}, {"id": "", "text": "a"}, {"id": "a", "text": ""}])
def test_a_search_for_nothing_is_refused(answering, wanted):
    with pytest.raises(ValueError, match="needs 'id' or 'text'"):
        device_on(answering({})).ui(**wanted)


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"id": "a:id/pane"}, "a:id/panel"),
        ({"id": "panel", "text": "Bye"}, 'has the text "Hello"'),
        ({"text": "Hell"}, "Hello"),
    ],
)
def test_a_miss_points_to_what_is_there(answering, wanted, cause):
    probe = answering({"^uiautomator": DUMPED, "^cat ": SCREEN})
    assert device_on(probe).ui(**wanted).shown is False
    assert cause in " ".join(probe.evidence.likely_causes[0](probe))


def test_each_dump_has_a_fresh_path_and_is_removed(serve):
    bench = serve()
    before, probe = dict(bench.fake.files), bench.probe(shared=True)
    node = Node(TITLE, "Sidebar", "com.android.sidebar", 0, (0, 0, 320, 640))
    assert device_on(probe).ui(id="title") == device_on(probe).ui(text="Sidebar") == Ui(True, (node,))
    assert len({command for command in bench.fake.commands if command.startswith("uiautomator")}) == 2
    assert bench.fake.files == before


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
    assert [one.title for one in parse_hierarchy(Answer(xml.encode())).windows if one.is_silent] == ["A", "C"]
