import pytest
from pydantic import ValidationError

from adbgate.model.cause import Cause
from adbgate.model.record import Status
from adbgate.spec.kinds.layer import LayerCheck
from support.fakes import BREAKAGES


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


@pytest.mark.parametrize("table", [{}, {"name": "a", "matches": "a"}, {"name": "a#12"}, {"matches": ".*"}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        LayerCheck.model_validate(table)
