import pytest

from adbgate.android.screen.ui import Hierarchy, Node, parse_dump_problem, parse_hierarchy
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer
from fakes import device_on

DUMPED = "UI hierchary dumped to: /a\n"
SCREEN = (
    '<displays><display id="0">'
    '<node resource-id="a:id/panel" text="Hello" bounds="[0,0][9,9]"/>'
    "</display></displays>"
)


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
    ("said", "dump", "why"), [("ERROR: not idle\n", SCREEN, "not idle"), (DUMPED, "<displays/>", "no views")]
)
def test_a_failed_or_empty_dump_does_not_show_absence(answering, said, dump, why):
    with pytest.raises(Unobservable, match=why):
        device_on(answering({"^uiautomator": said, "^cat ": dump})).ui(id="other")


@pytest.mark.parametrize("wanted", [{}, {"id": "", "text": "a"}, {"id": "a", "text": ""}])
def test_a_search_for_nothing_is_refused(answering, wanted):
    with pytest.raises(ValueError, match="needs an id or a text"):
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
