import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.screen.boxes import is_inside, uncovered
from adbgate.android.screen.covers import what_hides_views
from adbgate.android.screen.displays import AppWindow, Display
from adbgate.android.screen.hierarchy import Node, Window
from adbgate.spec.do import Do
from adbgate.spec.kinds.activity import ActivityCheck
from adbgate.spec.kinds.ui import UiCheck
from support.fakes import BREAKAGES

pytestmark = pytest.mark.usefixtures("clock")

PANEL = "com.android.sidebar/.PanelActivity"
SEND = {"a:id/send": {"text": "Send", "bounds": "[20,380][300,460]"}}
LOWER_HALF, WHOLE = "[0,320][320,640]", "[0,0][320,640]"
ON_TOP = {
    "dialog": {"type": "dialog"},
    "bottom sheet": {"type": "dialog", "bounds": WHOLE},
    "system's dialog": {"type": "system_dialog"},
    "shade": {"type": "system_dialog", "bounds": WHOLE},
    "popup": {"type": "popup", "bounds": LOWER_HALF},
    "keyboard": {"type": "keyboard", "bounds": LOWER_HALF},
    "overlay": {"type": "system", "bounds": LOWER_HALF},
}
BARS = {"StatusBar": {"type": "status_bar"}, "NavigationBar0": {"type": "navigation_bar"}}


def under(window, **view):
    own = {"b:id/top": {"window": "Top", "bounds": "[100,330][200,350]", **view}}
    return {"windows": BARS | {"Top": window}, "views": SEND | own}


@pytest.mark.parametrize("window", ON_TOP.values(), ids=ON_TOP)
def test_a_window_on_top_proves_nothing_and_takes_no_tap_until_it_is_closed(serve, window):
    bench = serve(under(window))
    tables = [
        (UiCheck, {"id": "send", "absent": True}),
        (UiCheck, {"id": "send"}),
        (Do, {"tap": {"id": "send"}}),
    ]
    lines = [bench.check(kind, **table) for kind, table in tables]
    assert {(line.status, "is on top" in line.message) for line in lines} == {("SKIP", True)}
    assert bench.fake.screen.received == []
    del bench.fake.windows["Top"]
    assert [bench.check(kind, **table).status for kind, table in tables] == ["FAIL", "PASS", "PASS"]
    assert bench.check(UiCheck, id="gone", absent=True).status == "PASS"


@pytest.mark.parametrize("window", ON_TOP.values(), ids=ON_TOP)
def test_a_view_of_the_window_on_top_is_tapped_once(serve, window):
    bench = serve(under(window))
    assert bench.check(Do, tap={"id": "top"}).status == "PASS"
    assert bench.fake.screen.received == [("Top", "tap 150 340")]


def test_a_popup_that_fills_the_display_is_not_taken_for_the_app(serve):
    line = serve(under({"type": "popup", "bounds": WHOLE})).check(UiCheck, id="send", absent=True)
    assert (line.status, "is on top" in line.message) == ("SKIP", True)


@pytest.mark.parametrize("android", [12, 17])
def test_the_bars_of_a_stock_device_fit_a_display_of_any_size(serve, android):
    views = {"a:id/page": {"bounds": "[0,0][1080,2400]"}, "a:id/send": {"bounds": "[0,600][320,630]"}}
    bench = serve({"extends": "stock-cuttlefish", "android": android, "views": views})
    assert bench.check(UiCheck, id="gone", absent=True).status == "PASS"
    assert bench.check(Do, tap={"id": "send"}).status == "PASS"


def test_a_list_of_windows_that_is_empty_at_first_is_asked_for_again(serve):
    empty = {"command": "^cat .*xml", "kind": "error", "times": 1, "status": 1, "stderr": "No such file"}
    assert serve({"faults": [empty]}).check(UiCheck, id="gone", absent=True).status == "PASS"


def test_an_app_on_a_display_that_the_dump_lacks_may_have_the_view(serve):
    stdout = "WINDOW MANAGER WINDOWS\nWindow #0 Window{1f u0 a/a.B}:\nmDisplayId=7 ty=BASE_APPLICATION\n"
    bench = serve({"commands": [{"run": "dumpsys window visible-apps", "stdout": stdout}]})
    line = bench.check(UiCheck, id="gone", absent=True)
    assert (line.status, "does not show the app on display 7" in line.message) == ("SKIP", True)


def test_a_dialog_on_another_display_hides_views_too(serve):
    bench = serve({"displays": [0, 2], "windows": {"Top": {"display": 2}}})
    assert 'the window "Top" is on top' in bench.check(UiCheck, id="gone", absent=True).message


@pytest.mark.parametrize("uiautomator", ["ok", "active_window_only"])
def test_a_tap_moves_to_the_part_that_is_free(serve, uiautomator):
    bench = serve(under({"type": "keyboard", "bounds": "[0,400][320,640]"}) | {"uiautomator": uiautomator})
    bench.check(Do, tap={"id": "send"})
    assert bench.fake.screen.received == [("", "tap 160 390")]


def test_a_tap_does_not_move_onto_another_view(serve):
    profile = under({"type": "keyboard", "bounds": "[0,400][320,640]"})
    profile["views"]["a:id/delete"] = {"bounds": "[0,370][320,400]"}
    bench = serve(profile)
    assert (bench.check(Do, tap={"id": "send"}).status, bench.fake.screen.received) == ("SKIP", [])


@pytest.mark.parametrize(
    ("kind", "bounds", "status", "taps"),
    [
        ("keyboard", LOWER_HALF, "SKIP", []),
        ("keyboard", "[0,470][320,640]", "PASS", [("", "tap 160 420")]),
        ("system", "[0,470][320,640]", "SKIP", []),
    ],
)
def test_the_same_text_on_top_is_neither_tapped_nor_a_fault(serve, kind, bounds, status, taps):
    bench = serve(under({"type": kind, "bounds": bounds}, text="Send", bounds="[0,500][50,550]"))
    assert (bench.check(Do, tap={"text": "Send"}).status, bench.fake.screen.received) == (status, taps)


@pytest.mark.parametrize(
    ("name", "takes_text", "taker"),
    [
        *((name, False, None) for name in ("dialog", "bottom sheet", "system's dialog", "shade")),
        *((name, False, "") for name in ("popup", "keyboard", "overlay")),
        ("dialog", True, "Top"),
    ],
)
def test_text_goes_to_the_app_or_to_a_field(serve, name, takes_text, taker):
    bench = serve(under(ON_TOP[name], takes_text=takes_text))
    line = bench.check(Do, type_text="a b")
    expected = ("SKIP", []) if taker is None else ("PASS", [(taker, "text a b")])
    assert (line.status, bench.fake.screen.received) == expected


@pytest.mark.parametrize("focus", ["", "com.android.permissioncontroller/.GrantPermissionsActivity"])
def test_no_text_goes_to_a_prompt_or_to_no_window(serve, focus):
    bench = serve({"focus": {"0": focus}})
    assert (bench.check(Do, type_text="a").status, bench.fake.screen.received) == ("SKIP", [])


def test_a_dialog_that_comes_up_in_a_long_text_gets_none_of_it(serve):
    bench = serve({"reactions": [{"command": "^input text", "windows": {"Top": {}}}]})
    line = bench.check(Do, type_text="a" * 150)
    assert (line.status, "only in part" in line.message) == ("SKIP", True)
    assert bench.fake.screen.received == [("", "text " + "a" * 100)]


@pytest.mark.parametrize(
    ("focus", "status"),
    [
        ("NotificationShade", "SKIP"),
        ("Application Not Responding: com.android.systemui", "SKIP"),
        ("com.google.android.permissioncontroller/a.GrantPermissionsActivity", "SKIP"),
        ("Application Error: com.android.sidebar", "FAIL"),
        ("com.android.launcher3/com.android.launcher3.Launcher", "FAIL"),
    ],
)
def test_only_its_own_app_keeps_an_activity_from_the_focus_by_fault(serve, focus, status):
    assert (
        serve({"activities": {PANEL: {"focus": focus}}}).check(ActivityCheck, component=PANEL).status
        == status
    )


def test_an_activity_that_is_visible_under_another_is_no_fault(serve):
    stdout = f"WINDOW MANAGER WINDOWS\nWindow #0 Window{{1f u0 {PANEL}}}:\nmDisplayId=0 ty=BASE_APPLICATION\n"
    commands = [{"run": "dumpsys window visible-apps", "stdout": stdout}]
    bench = serve({"activities": {PANEL: {"focus": "b/b.Tip"}}, "commands": commands})
    assert bench.check(ActivityCheck, component=PANEL).status == "SKIP"


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("command", ["visible-apps", "enabled_accessibility"])
def test_no_absence_without_the_other_answers(serve, command, how):
    bench = serve()
    bench.break_query(command, how)
    assert bench.check(UiCheck, id="gone", absent=True).status in ("FAIL", "SKIP")


@pytest.mark.parametrize(
    ("id", "status"), [("bubble", "SKIP"), ("b:id/bubble", "SKIP"), ("c:id/bubble", "PASS")]
)
def test_a_suspended_accessibility_service_may_have_drawn_the_view(serve, id, status):
    bench = serve({"settings": {"secure.enabled_accessibility_services": "a/.One:b/.Two"}})
    assert bench.check(UiCheck, id=id, absent=True).status == status


def window(bounds, kind="APPLICATION", package="a"):
    return Window((Node("", "", package, 0, bounds),), 0, package, f"TYPE_{kind}", bounds)


APP = window((0, 0, 1000, 2000))
PANEL_ON_TOP = [window((800, 0, 1000, 2000), "SYSTEM", "panel"), APP]
CAR_BAR = [window((0, 1700, 1000, 2000), "SYSTEM", "car"), APP]
HALVES = [window((0, 0, 1000, 990)), window((0, 1010, 1000, 2000))]


@pytest.mark.parametrize(
    ("windows", "bars", "package", "cover"),
    [
        ([window((0, 950, 1000, 1050), "SPLIT_SCREEN_DIVIDER"), *HALVES], (), "", ""),
        ([HALVES[0], window((100, 1200, 900, 1800), package="dialog")], (), "", "a"),
        ([window((0, 0, 1000, 600), package="sheet")], (), "", "sheet"),
        ([window((0, 100, 1000, 2000))], (), "", ""),
        ([window((0, 0, 1000, 100), "SYSTEM", "com.android.systemui"), APP], (), "", ""),
        ([window((0, 0, 1000, 100), "SYSTEM", "banner"), APP], (), "", "banner"),
        ([window((0, 0, 1000, 400), "SYSTEM", "com.android.systemui"), APP], (), "", "com.android.systemui"),
        ([window((940, 500, 1000, 800), "SYSTEM", "launcher"), APP], (), "", ""),
        ([window((910, 500, 1000, 1200), "SYSTEM", "systemui"), APP], (), "", "systemui"),
        ([window((100, 0, 900, 190), "SYSTEM", "systemui"), APP], ((0, 0, 1000, 50),), "", "systemui"),
        ([window((0, 0, 1000, 230), "SYSTEM", "systemui"), APP], ((0, 0, 1000, 200),), "", ""),
        ([window((500, 1500, 950, 1800), package="pip"), APP], (), "a", "pip"),
        (CAR_BAR, (), "", "car"),
        (CAR_BAR, ((0, 1700, 1000, 2000),), "", ""),
        (PANEL_ON_TOP, (), "a", "panel"),
        (PANEL_ON_TOP, (), "panel", ""),
    ],
)
def test_which_layouts_may_hide_a_view(windows, bars, package, cover):
    display = Display("a/a.B", size=(1000, 2000), bars=bars)
    assert what_hides_views(windows, display, (), package) == (cover and f'the window "{cover}"')


LETTERBOXED, LEFT, RIGHT = (0, 400, 1000, 1600), (0, 0, 400, 2000), (400, 0, 1000, 2000)
MAIN, DIALOG = "BASE_APPLICATION", "APPLICATION"


@pytest.mark.parametrize(
    ("dumped", "visible", "may_hide"),
    [
        pytest.param([LETTERBOXED], [(MAIN, LETTERBOXED)], False, id="a letterboxed app"),
        pytest.param([LETTERBOXED], [(DIALOG, LETTERBOXED)], True, id="a dialog"),
        pytest.param(
            [LETTERBOXED], [(MAIN, LETTERBOXED), (MAIN, APP.bounds)], True, id="a floating activity"
        ),
        pytest.param([RIGHT, LEFT], [(MAIN, RIGHT), (MAIN, LEFT)], False, id="two panes"),
        pytest.param(
            [RIGHT, LEFT], [(DIALOG, RIGHT), (MAIN, RIGHT), (MAIN, LEFT)], True, id="a sheet in one"
        ),
    ],
)
def test_the_window_manager_tells_an_app_from_what_is_on_top_of_one(dumped, visible, may_hide):
    visible = [AppWindow("a/a.B", 0, *one) for one in visible]
    cover = what_hides_views(list(map(window, dumped)), Display("a/a.B", size=(1000, 2000)), visible)
    assert bool(cover) == may_hide


BOXES = st.tuples(*[st.integers(0, 5)] * 4)


@given(BOXES, st.lists(BOXES, min_size=1, max_size=3), st.integers(0, 4), st.integers(0, 4))
def test_each_free_pixel_is_in_one_uncovered_part(box, covers, x, y):
    pixel = (x, y, x + 1, y + 1)
    is_free = is_inside(pixel, box) and not any(is_inside(pixel, cover) for cover in covers)
    assert sum(is_inside(pixel, part) for part in uncovered(box, covers)) == is_free
