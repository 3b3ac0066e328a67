import pytest

from adbgate import ActionFailed
from support.fakes import opened_device


def sent(bench):
    return [command for command in bench.fake.commands if command.startswith("input ")]


def test_a_tap_goes_to_the_middle_of_its_node_on_its_display(serve):
    views = {"a:id/ok": {"text": "OK", "display": 2, "bounds": "[10,20][30,60]"}}
    opened_device(bench := serve({"views": views, "displays": [0, 2]})).tap(text="OK")
    assert sent(bench) == ["input -d 2 tap 20 40"]


@pytest.mark.parametrize(("text", "why"), [("OK", "2 nodes match.*a:id/one.*a:id/two"), ("No", "no node")])
def test_nothing_is_tapped_unless_exactly_one_node_matches(serve, text, why):
    bench = serve({"views": {"a:id/one": {"text": "OK"}, "a:id/two": {"text": "OK"}}})
    with pytest.raises(ActionFailed, match=why):
        opened_device(bench).tap(text=text)
    assert sent(bench) == []


def test_keys_and_text_reach_input_as_they_are_meant(serve):
    device = opened_device(bench := serve())
    for key in ("home", "KEYCODE_BACK", "1", 300):
        device.press(key)
    device.type_text("it's $HOME; 5%s")
    assert sent(bench) == [
        *(f"input keyevent {word}" for word in ("KEYCODE_HOME", "KEYCODE_BACK", "KEYCODE_1", "300")),
        """input text 'it'"'"'s $HOME; 5%'""",
        "input text s",
    ]


def test_a_complaint_with_status_0_is_a_failure(serve):
    device = opened_device(bench := serve())
    bench.add_fault(command="^input", kind="error", status=0, stderr="java.lang.SecurityException\n")
    with pytest.raises(ActionFailed, match="SecurityException"):
        device.press("HOME")


def test_a_long_text_arrives_whole_in_short_pieces_that_no_report_holds(serve):
    text = "".join(f"{number:04}" for number in range(250))
    opened_device(bench := serve()).type_text(text)
    pieces = [event.removeprefix("text ") for _, event in bench.fake.screen.received]
    assert ("".join(pieces), max(map(len, pieces))) == (text, 100)
    assert {bench.session.masks.apply(piece) for piece in pieces} == {"TYPED-TEXT"}
