from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adbgate.android.layers import Layer, layer, parse_layers
from adbgate.android.screen import screenshots
from adbgate.android.screen.screenshots import parse_physical_displays, parse_png
from adbgate.model.cause import Cause
from adbgate.model.errors import Garbled, Unobservable
from adbgate.model.record import Status
from adbgate.session.query import Answer
from adbgate.spec.kinds.layer import LayerCheck
from fakes import BREAKAGES, device_on

DIED = b"Error with service 'x' while dumping: DEAD_OBJECT\n"


@pytest.mark.parametrize(
    "answer",
    [Answer(b"a#1\n", DIED), Answer(b"1\n"), Answer(b"a#1x\n"), Answer(b"RequestedLayerState{a#12\n")],
)
def test_a_nearly_right_answer_is_garbled(answer):
    with pytest.raises(Garbled):
        parse_layers(answer)


def test_a_layer_may_be_named_with_its_hash(answering):
    probe = answering({"SurfaceFlinger": "RequestedLayerState{1f2e3d Bar#1 parentId=1}\n"})
    assert (layer(probe, "1f2e3d Bar").present, probe.evidence.likely_causes) == (True, [])
    assert (layer(probe, "Barr").present, len(probe.evidence.likely_causes)) == (False, 1)


@pytest.mark.parametrize("name", ["", "a#1"])
def test_a_name_that_no_layer_can_have_is_refused(answering, name):
    with pytest.raises(ValueError, match=r"^not a "):
        layer(answering({}), name)


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ({"name": "Sidebar"}, Status.PASS, "present"),
        ({"name": "Side"}, Status.FAIL, "not present"),
        ({"matches": "^Side"}, Status.PASS, "present"),
        ({"matches": "parentId", "absent": True}, Status.PASS, "not present, as expected"),
        ({"name": "Sidebar", "absent": True}, Status.FAIL, "present, but should be absent"),
    ],
)
def test_verdicts(serve, table, status, message):
    line = serve().check(LayerCheck, **table)
    assert (line.status, line.message, len(line.screenshots)) == (status, message, 1)


def test_the_observer_ignores_a_windows_hash(serve):
    assert layer(serve({"layers": ["3fa18c4 Panel"]}).probe(), "Panel") == Layer("Panel", True)


def test_both_formats():
    text = b"Task=1#0\nRequestedLayerState{a#1 b#52 parentId=4 mirrorId={1,} z=-1}\n"
    assert [one.name for one in parse_layers(Answer(text))] == ["Task=1", "a#1 b"]


def listing(*states):
    rows = ('Display 0 name="Inner"#3', "Bar#5 parentId=3", *states)
    stdout = "".join(f"RequestedLayerState{{{row}}}\n" for row in rows)
    return {"commands": [{"run": "dumpsys SurfaceFlinger --list", "stdout": stdout}]}


@pytest.mark.parametrize(
    ("states", "present", "absent"),
    [
        (["Panel#9"], "SKIP", "SKIP"),
        (["Panel#9 relativeParentId=3 z=1"], "SKIP", "SKIP"),
        (["Panel#9 parentId=8", "Leash#8 parentId=7 !handle", "Display Overlays#7"], "SKIP", "SKIP"),
        (["Panel#9", "Panel#10 parentId=5"], "PASS", "FAIL"),
        (["Panel#9 parentId=8", 'Display 2 name="Cast"#8 layerStack=2'], "PASS", "FAIL"),
        (["Panel 01-02 03:04:05.678#9 parentId=5"], "PASS", "FAIL"),
        (["Other#9"], "FAIL", "PASS"),
    ],
)
@pytest.mark.parametrize("table", [{"name": "Panel"}, {"matches": "^Pan"}])
def test_a_layer_under_no_display_proves_nothing(serve, states, table, present, absent):
    bench = serve(listing(*states))
    assert bench.check(LayerCheck, **table).status == present
    assert bench.check(LayerCheck, **table, absent=True).status == absent


def test_the_hierarchy_shows_that_a_layer_has_left_the_screen(serve):
    bench = serve({"android": 15, "detached_layers": ["Panel"]})
    line = bench.check(LayerCheck, name="Panel")
    assert (line.status, "has left the screen" in "".join(line.diagnosis)) == (Status.FAIL, True)
    assert bench.check(LayerCheck, name="Panel", absent=True).status is Status.PASS


def test_the_hierarchy_shows_a_native_layer_with_no_parent(serve):
    profile = listing("Splash#9")
    dump = "\nLayer Hierarchy\n ROOT\n└─ Splash#9 handleNotAlive\nOffscreen Hierarchy\n ROOT\n\n"
    profile["commands"].append({"run": "dumpsys SurfaceFlinger --frontend", "stdout": dump})
    assert serve(profile).check(LayerCheck, name="Splash").status is Status.PASS


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_broken_query_fails(serve, how):
    bench = serve()
    bench.break_query("SurfaceFlinger", how)
    line = bench.check(LayerCheck, name="Gone", absent=True)
    assert (line.status, line.cause) == (Status.FAIL, BREAKAGES[how])


@pytest.mark.parametrize(
    ("stdout", "stderr", "cause"),
    [
        ("", "", Cause.UNOBSERVABLE),
        ("", "Can't find service: SurfaceFlinger\n", Cause.QUERY_FAILED),
        ("a#1\n*** SERVICE 'SurfaceFlinger' DUMP TIMEOUT (10000ms) EXPIRED ***\n", "", Cause.QUERY_FAILED),
        ("Permission Denial: can't dump SurfaceFlinger\n", "", Cause.UNOBSERVABLE),
    ],
)
def test_exit_0_is_not_absence(serve, stdout, stderr, cause):
    bench = serve()
    bench.add_fault(command="SurfaceFlinger", kind="error", status=0, stdout=stdout, stderr=stderr)
    assert bench.check(LayerCheck, name="Gone", absent=True).cause is cause


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("poll", [{}, {"within": 1}])
def test_a_failed_screenshot_changes_no_verdict(serve, how, poll):
    bench = serve()
    bench.break_query("screencap", how)
    line = bench.check(LayerCheck, name="Sidebar", **poll)
    assert (line.status, line.screenshots, bench.run_faults()) == (Status.PASS, [], [])


def test_a_display_that_cannot_be_captured_changes_no_verdict(serve):
    probe = serve().probe()
    screenshots.screenshot_for_report(probe, 7)
    assert (probe.evidence.unobservable, probe.evidence.screenshots) == ([], [])


def test_a_large_screenshot_is_given_but_not_kept(serve, monkeypatch):
    probe = serve().probe()
    png = device_on(probe).screenshot()
    monkeypatch.setattr(screenshots, "KEPT_BYTES", len(png) - 1)
    assert (device_on(probe).screenshot(), probe.evidence.screenshots) == (png, [png])


def test_a_cut_or_damaged_png_is_garbled(serve):
    png = serve().device().screenshot()
    for bad in [*(png[:end] for end in range(len(png))), png + b"x", png.replace(b"IDAT", b"IDAX")]:
        with pytest.raises(Garbled):
            parse_png(Answer(bad))


@pytest.mark.parametrize("table", [{}, {"name": "a", "matches": "a"}, {"name": "a#12"}, {"matches": ".*"}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        LayerCheck.model_validate(table)


@pytest.mark.parametrize("parse", [parse_layers, parse_physical_displays, parse_png])
@given(
    st.sampled_from([b"", b"\x89PNG\r\n\x1a\n", b"RequestedLayerState{", b"mBaseDisplayInfo="]), st.binary()
)
def test_parsers_give_a_value_or_garbled(parse, start, rest):
    with suppress(Garbled, Unobservable):
        parse(Answer(start + rest))


def test_a_virtual_display_has_no_screenshot(serve):
    bench = serve()
    dump = 'mBaseDisplayInfo=DisplayInfo{"Cast", displayId 2, uniqueId "virtual:a"}\n'
    bench.add_fault(command="dumpsys display", kind="error", status=0, stdout=dump)
    assert bench.device().screenshot().startswith(b"\x89PNG")
    with pytest.raises(Unobservable, match="display 2 is not a physical display"):
        bench.device().screenshot(2)
