import pytest

from adbgate import Unobservable
from adbgate.spec.do import Do
from adbgate.spec.kinds.activity import ActivityCheck
from adbgate.spec.kinds.layer import LayerCheck
from adbgate.spec.kinds.ui import UiCheck
from support.fakes import BREAKAGES, opened_device

pytestmark = pytest.mark.usefixtures("clock")

PANEL = "com.android.sidebar/.PanelActivity"
LAYERS = {"layers": ["StatusBar", PANEL]}
SWIPE, PIN = {"lock_screen": True, **LAYERS}, {"pin": "typed", **LAYERS}
ASLEEP = {"screen": "asleep", **LAYERS}
LOOKS = [
    (UiCheck, {"id": "title"}),
    (UiCheck, {"id": "gone", "absent": True}),
    (LayerCheck, {"name": PANEL}),
    (LayerCheck, {"name": "Gone", "absent": True}),
]
ACTS = [
    (ActivityCheck, {"component": PANEL}),
    (Do, {"tap": {"text": "Sidebar"}}),
    (Do, {"tap": {"id": "com.android.sidebar:id/title"}}),
    (Do, {"press": "BACK"}),
    (Do, {"type_text": "secret"}),
]


def wakes(bench):
    return [(change.what, change.outcome) for change in bench.record().changes if change.action == "wake"]


@pytest.mark.parametrize(("profile", "words"), [(SWIPE, "the lock screen is up"), (ASLEEP, "is asleep")])
@pytest.mark.parametrize(("kind", "table"), LOOKS)
def test_a_run_that_only_looks_changes_nothing_and_its_remedy_works(serve, profile, words, kind, table):
    bench = serve(profile)
    line = bench.check(kind, **table)
    assert (line.status, words in line.message, 'press "WAKEUP"' in line.message) == ("SKIP", True, True)
    assert (bench.record().changes, bench.fake.screen.hides_apps) == ([], True)
    bench.check(Do, press="WAKEUP")
    assert bench.check(kind, **table).status == "PASS"


@pytest.mark.parametrize("has_begun", [False, True])
@pytest.mark.parametrize(("kind", "table"), LOOKS + ACTS)
def test_a_run_that_acts_wakes_and_unlocks_as_one_listed_change(serve, kind, table, has_begun):
    bench = serve(SWIPE | ASLEEP)
    bench.session.acting.is_foreseen, bench.session.acting.has_begun = True, has_begun
    assert bench.check(kind, **table).status == "PASS"
    assert wakes(bench) == [("to turn the screen on and dismiss the lock screen", "done")]


@pytest.mark.parametrize(("kind", "table"), LOOKS + ACTS)
def test_a_lock_that_stays_takes_nothing_and_fails_nothing(serve, kind, table):
    bench = serve(PIN)
    bench.session.acting.is_foreseen = True
    line = bench.check(kind, **table)
    assert (line.status, "remove its PIN" in line.message, bench.fake.screen.received) == ("SKIP", True, [])
    assert set(wakes(bench)) == {("to dismiss the lock screen", "failed")}
    bench.fake.screen.lock = "swipe"
    assert bench.check(kind, **table).status == "PASS"


def test_a_lock_that_has_stayed_is_not_waited_for_again(serve):
    bench = serve(PIN)
    bench.check(Do, press="WAKEUP")
    first = bench.fake.commands.count("wm dismiss-keyguard")
    bench.check(Do, press="BACK")
    assert 0 < bench.fake.commands.count("wm dismiss-keyguard") - first < first


def test_each_reboot_is_followed_by_an_unlock(serve):
    device = opened_device(bench := serve(SWIPE | {"screen": "unlocked"}))
    device.reboot()
    assert (bench.fake.screen.is_locked, wakes(bench)) == (False, [("to dismiss the lock screen", "done")])


def test_an_expected_restart_is_followed_by_an_unlock(serve):
    device = opened_device(bench := serve(SWIPE | {"screen": "unlocked"}))
    with device.expect_restart():
        bench.fake.restart_system_server()
    assert (bench.fake.screen.is_locked, len(wakes(bench))) == (False, 1)


def test_a_screen_that_times_out_is_woken_again(serve, clock):
    device = opened_device(bench := serve(SWIPE | {"screen": "unlocked", "screen_timeout": 60}))
    device.press("HOME")
    clock.sleep(61)
    assert (device.ui(id="title").shown, len(wakes(bench))) == (True, 1)


def test_a_screen_that_goes_off_during_a_launch_is_woken_again(serve):
    bench = serve(
        SWIPE | {"screen": "unlocked", "screen_timeout": 2, "activities": {PANEL: {"launch": "timeout"}}}
    )
    bench.fake.schedule(2.5, lambda: bench.fake.focus.update({"0": PANEL}))
    assert (bench.check(ActivityCheck, component=PANEL).status, len(wakes(bench))) == ("PASS", 1)


def test_an_instrumentation_runs_on_a_lit_screen(serve):
    device = opened_device(bench := serve(SWIPE))
    device.press("SLEEP")
    assert device.instrumentation("com.android.sidebar.tests").passed
    assert not bench.fake.screen.hides_apps


def test_what_the_lock_screen_shows_can_be_checked(serve):
    bench = serve(SWIPE)
    bench.session.acting.is_foreseen = True
    assert (bench.check(UiCheck, id="com.android.systemui:id/keyguard_status_view").status, wakes(bench)) == (
        "PASS",
        [],
    )


@pytest.mark.parametrize("absent", [False, True])
@pytest.mark.parametrize("table", [{"text": "Oops"}, {"id": "text"}, {"id": "android:id/text"}])
def test_a_likeness_on_the_lock_screen_decides_nothing(serve, table, absent):
    bench = serve(SWIPE | {"views": {"android:id/text": {"text": "Oops", "window": "NotificationShade"}}})
    assert bench.check(UiCheck, **table, absent=absent).status == "SKIP"


@pytest.mark.parametrize(("id", "status"), [("title", "SKIP"), ("com.android.sidebar:id/title", "FAIL")])
def test_a_likeness_on_a_screen_saver_decides_nothing(serve, id, status):
    stdout = "Display: mDisplayId=0\nmCurrentFocus=null\nmAwake=true\nmShowingDream=true\n"
    bench = serve({"commands": [{"run": "dumpsys window displays", "stdout": stdout}]})
    assert bench.check(UiCheck, id=id, absent=True).status == status


def test_an_activity_above_a_lock_that_stays_passes(serve):
    bench = serve(PIN | {"activities": {PANEL: {"shows_when_locked": True}}})
    assert bench.check(ActivityCheck, component=PANEL).status == "PASS"


def test_the_absence_of_an_activity_wakes_nothing(serve):
    bench = serve(SWIPE)
    assert (bench.check(ActivityCheck, component="a/.B", absent=True).status, wakes(bench)) == ("PASS", [])


@pytest.mark.parametrize("absent", [False, True])
def test_no_activity_is_missing_while_the_user_is_locked(serve, absent):
    line = serve({"pin": "not_typed"}).check(ActivityCheck, component=PANEL, absent=absent)
    assert (line.status, "not unlocked" in line.message) == ("SKIP", True)


def test_the_lock_screen_takes_text_only_after_a_tap_on_it(serve):
    device = opened_device(bench := serve(PIN))
    with pytest.raises(Unobservable, match="lock screen stays"):
        device.tap(id="pinEntry")
    device.tap(id="com.android.systemui:id/pinEntry")
    device.type_text("1234")
    device.press("ENTER")
    assert [event for _, event in bench.fake.screen.received][1:] == ["text 1234", "keyevent KEYCODE_ENTER"]
    bench.fake.screen.sleep()
    with pytest.raises(Unobservable, match="lock screen stays"):
        device.type_text("1234")


@pytest.mark.parametrize("key", ["POWER", 26, "VOLUME_UP"])
def test_a_key_of_the_device_is_sent_at_any_lock(serve, key):
    assert serve(PIN).check(Do, press=key).status == "PASS"


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_device_with_no_screen_can_still_be_acted_on(serve, how):
    bench = serve()
    bench.break_query("dumpsys window", how)
    assert (bench.check(Do, run="true").status, bench.run_faults()) == ("PASS", [])


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize(("kind", "table"), [LOOKS[1], LOOKS[3], *ACTS[2:]])
def test_nothing_passes_while_the_state_cannot_be_read(serve, how, kind, table):
    bench = serve()
    bench.break_query("dumpsys window displays", how)
    assert (bench.check(kind, **table).cause, bench.fake.screen.received) == (BREAKAGES[how], [])


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("command", ["^wm ", "KEYCODE_WAKEUP"])
def test_a_broken_wake_proves_no_absence(serve, how, command):
    bench = serve(SWIPE | ASLEEP)
    bench.session.acting.is_foreseen = True
    bench.break_query(command, how)
    assert bench.check(LayerCheck, name=PANEL, absent=True).status in ("SKIP", "FAIL")


@pytest.mark.parametrize(
    ("focus", "policy", "words"),
    [
        ("a/a.Dream", "mAwake=true\nmShowingDream=true\nisKeyguardShowing=false", "screen saver"),
        ("Keyguard", "mAwake=true", "does not say"),
    ],
)
def test_other_states_prove_no_absence(serve, focus, policy, words):
    stdout = f"Display: mDisplayId=0\nmCurrentFocus=Window{{1f u0 {focus}}}\n{policy}\n"
    bench = serve({"commands": [{"run": "dumpsys window displays", "stdout": stdout}]})
    line = bench.check(LayerCheck, name="Gone", absent=True)
    assert (line.status, words in line.message) == ("SKIP", True)


def test_an_earlier_releases_recording_is_asked_nothing_new(serve):
    bench = serve()
    bench.transport.replays_earlier_release = True
    tables = [*LOOKS[1::2], *ACTS[1:], (Do, {"press": "SCREENSHOT"}), (Do, {"type_text": "a" * 150})]
    assert {bench.check(kind, **table).status for kind, table in tables} == {"PASS"}
    assert [
        one for one in bench.fake.commands if one.startswith(("dumpsys window", "settings", "getprop"))
    ] == []
    assert bench.fake.screen.received[-1][1] == "text " + "a" * 150
