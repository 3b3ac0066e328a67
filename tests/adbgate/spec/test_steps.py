"""Where `since = "step"` opens."""

import pytest

from adbgate.spec.loading import load_spec
from support.fakes import line_of

pytestmark = pytest.mark.usefixtures("clock")

POKED = {"reactions": [{"command": "^echo poke", "logs": [{"buffer": "main", "message": "lost its state"}]}]}
POKE = '[[command]]\nrun = "echo poke"\n'
PRESENT = '[[log]]\nmatches = "lost its state"\nsince = "step"\ntags = ["smoke"]\n'
ABSENT = PRESENT + "absent = true\n"
ELSEWHERE = 'only_if = { property = "ro.build.type", equals = "eng" }\n'
NO_ACTIVITY = '[[activity]]\ncomponent = "a.b/.C"\n'
NO_ACTIONS = [
    '[[ui]]\nid = "panel"\n',
    '[[service]]\nname = "sidebar"\nwithin = 1\n',
    '[[do]]\npress = "HOME"\n' + ELSEWHERE,
    '[[command]]\nrun = "true"\n' + ELSEWHERE,
    NO_ACTIVITY + 'if_missing = "n/a"\n',
    NO_ACTIVITY + 'if_missing = "skip"\n',
    NO_ACTIVITY + "absent = true\n",
]
OWN_KIND = """
from adbgate import Kind, passed

class Mine(Kind):
    {acts}
    run: str = "true"

    def subject(self):
        return "mine"

    def check(self, device):
        return passed(device.shell(self.run).stdout)
"""


@pytest.fixture
def last_line(serve, tmp_path):
    def run(text, tags=(), earlier_release=False):
        (tmp_path / "verify.toml").write_text(text)
        spec, bench = load_spec(tmp_path / "verify.toml"), serve(POKED)
        monitored = bench.open()
        bench.transport.replays_earlier_release = earlier_release
        return [line_of(check, monitored) for check in (spec.tagged(tags) if tags else spec).checks][-1]

    return run


@pytest.mark.parametrize("tags", [(), ["smoke"]])
@pytest.mark.parametrize("between", NO_ACTIONS)
@pytest.mark.exhaustive
def test_a_table_that_only_looks_or_does_not_apply_moves_no_window(last_line, between, tags):
    line = last_line(POKE + between + ABSENT, tags)
    assert (line.status, "(before command `echo poke`)" in line.message) == ("FAIL", True)


@pytest.mark.parametrize("between", [NO_ACTIVITY, '[[binder_call]]\nservice = "gone"\ncode = 1\n'])
def test_an_action_that_finds_nothing_to_act_on_moves_no_window(last_line, between):
    assert last_line(POKE + between + ABSENT).status == "FAIL"


@pytest.mark.parametrize(
    "between",
    [
        '[[do]]\npress = "HOME"\n' + ELSEWHERE.replace("eng", "userdebug"),
        '[[command]]\nrun = "false"\n',
        '[[activity]]\ncomponent = "com.android.sidebar/.PanelActivity"\n',
    ],
)
def test_an_action_that_ran_opens_the_window(last_line, between):
    assert last_line(POKE + between + ABSENT).status == "PASS"


@pytest.mark.parametrize("check", [ABSENT, PRESENT])
@pytest.mark.parametrize("before", [NO_ACTIONS[0], POKE + ELSEWHERE])
def test_with_no_action_that_ran_the_check_is_skipped(last_line, before, check):
    line = last_line(before + check)
    assert (line.status, "no action before it ran" in line.message) == ("SKIP", True)


@pytest.mark.parametrize(
    ("acts", "statuses"), [("acts = False", "FAIL PASS"), ("acts = True", "PASS FAIL"), ("", "FAIL FAIL")]
)
def test_a_users_kind_that_does_not_say_whether_it_acts_gets_the_stricter_window(
    last_line, tmp_path, acts, statuses
):
    (tmp_path / "mine.py").write_text(OWN_KIND.format(acts=acts))
    start = f'kinds = ["mine.py"]\n{POKE}[[mine]]\n'
    assert [last_line(start + check).status for check in (ABSENT, PRESENT)] == statuses.split()


def test_a_users_kind_can_be_the_only_step(last_line, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_KIND.format(acts=""))
    assert last_line(f'kinds = ["mine.py"]\n[[mine]]\nrun = "echo poke"\n{ABSENT}').status == "FAIL"


def test_an_earlier_releases_recording_keeps_the_window_that_it_holds(last_line):
    line = last_line(POKE + NO_ACTIONS[0] + ABSENT, earlier_release=True)
    assert (line.status, "does not show when the step began" in line.notes[0]) == ("PASS", True)


def test_a_step_that_ends_a_silence_opens_a_whole_window(last_line):
    level = '[[do]]\nset_property = {{ name = "log.tag", value = "{}" }}\n'.format
    assert last_line(level("S") + level("V") + ABSENT).status == "PASS"
    assert last_line(level("S") + POKE + level("V") + ABSENT.replace("step", "run")).status == "SKIP"
