"""Sound, also when a user slips: a check that would fail as it was meant never passes as it was typed."""

import re

from hypothesis import event, note
from hypothesis import strategies as st

from laws.features import FEATURES
from laws.model import expected_of
from laws.phones import plant_events, profile_of
from laws.running import arguments, new_project, write
from laws.scenario import TAG, File, Look, Phone, Poke, Scenario, Watch
from laws.strategies import CRASH, EVENTS, RESTART
from laws.suite_files import WATCHES, suite_files

NAME_SLIPS = [
    "{0} ",
    " {0}",
    "{0}\n",
    "{0}\N{NO-BREAK SPACE}",
    "\N{ZERO WIDTH SPACE}{0}",
    "{1}*",
]
"""Each is formatted with the name, and with the name less its last character."""
PATTERN_SLIPS = [
    "\b{0}\b",
    "\\<{0}\\>",
    "{0}\\|panic",
    "\\({0}\\|panic\\)",
    "{1}.\\+",
    "[[:upper:]]{0}\\{{0,1\\}}",
    "*{0}*",
]
LINE_SLIPS = ["{0}\n", f"{TAG}: {{0}}", f"E {TAG}   : {{0}}", f"E/{TAG}( 4000): {{0}}"]
TAG_SLIPS = ["{0}:E", "{0}:*", "{0}:", "E/{0}", "*:E"]
FILE_SLIPS = [
    (r"part1_test\.py", "tests.py"),
    (r"part1_test\.py", "test-panel.py"),
    (r"part1_test\.py", "panel_tests.py"),
    (r"def test_", "def tets_"),
    (r"mark\.tags", "mark.tag"),
    (r"mark\.tags\(.*\)", "mark.tags"),
    (r"with (device\.expect_.*):\n    ", r"\1\n"),
    (r"include = \[(.*)\]", r"include = \1"),
    (r"include = \[(.*)/part1\.toml", r"include = [\1/*.toml"),
    (r"include =", "includes ="),
    (r"\[\[(\w+)\]\]", r"[[\1s]]"),
    (r"\[\[(\w+)\]\]", r"[\1]"),
    (r"tags =", "tag ="),
    (r"part1\.toml", "part1.toml.txt"),
]
"""Patterns in the paths and texts of the file that holds the check, and what a user might have put."""


@st.composite
def misspelt_checks(draw, phone: Phone, is_python: bool) -> list:
    """Draw the steps of a check for absence with a slip in one value, and plant what it should find."""
    if draw(st.booleans()):
        # What a Python test does with a command's output is not adbgate's to see.
        names = [name for name, one in FEATURES.items() if one.sought and not (is_python and one.acts)]
        name = draw(st.sampled_from(names))
        phone.broken[name] = 0
        check, table, key = Look(id="check", feature=name), FEATURES[name].table, FEATURES[name].sought
        slips = PATTERN_SLIPS if key == "stdout_lacks" else NAME_SLIPS
    else:
        phone.before.append(EVENTS["line"][0])
        check, table = Watch(id="check", kind="line", since="boot"), WATCHES["line"][1]
        key = draw(st.sampled_from(["matches", "tag"]))
        slips = PATTERN_SLIPS + LINE_SLIPS if key == "matches" else TAG_SLIPS + NAME_SLIPS
    check.misspelt[key] = draw(st.sampled_from(slips)).format(table[key], table[key][:-1])
    return [check]


@st.composite
def failing_checks(draw, phone: Phone, is_python: bool) -> list:
    """Draw the steps of a check that fails on the phone."""
    if draw(st.booleans()):
        block = Poke(id="block", expects=draw(st.sampled_from([CRASH, RESTART])))
        return [block, Look(id="check", feature="selinux")]
    phone.broken["process"] = 0
    return [Look(id="check", feature="process")]


@st.composite
def guilty(draw, stock, checks) -> Scenario:
    """Draw a suite whose first file passes, and whose second holds the only check that should not."""
    phone = Phone()
    innocent = File(draw(st.booleans()), [Look(id="fine", feature="service", is_tagged=True)])
    is_python = draw(st.booleans())
    file = File(is_python, draw(checks(phone, is_python)))
    file.steps[-1].is_tagged = True
    file.included = 0 if file.is_python else draw(st.sampled_from([len(file.steps), 0]))
    return Scenario(None, [innocent, file], [phone], only_tagged=draw(st.booleans()), stock=stock)


def assert_does_not_pass(scenario: Scenario, files: dict[str, str]) -> None:
    [phone] = scenario.phones
    assert expected_of(scenario).verdict == "FAIL"
    with new_project(profile_of(phone, scenario)) as project:
        plant_events(phone, project.device)
        write(project, files)
        run = project.verify(*arguments(project, scenario))
    note(str(run))
    event(run.lines[-1] if run.status == 1 else "refused")
    assert run.status in (1, 2)
    assert not re.search("^Traceback", run.stdout + run.stderr, re.MULTILINE)


def test_a_slip_in_a_value_hides_nothing(hold, stock):
    hold(
        lambda scenario: assert_does_not_pass(scenario, suite_files(scenario)), guilty(stock, misspelt_checks)
    )


def test_a_slip_in_a_file_drops_no_check(hold, stock):
    def law(scenario, data):
        files = suite_files(scenario)
        own = {path: files.pop(path) for path in list(files) if "part1" in path}
        fitting = [
            slip for slip in FILE_SLIPS if any(re.search(slip[0], path + text) for path, text in own.items())
        ]
        slip = data.draw(st.sampled_from(fitting))
        assert_does_not_pass(
            scenario, files | {re.sub(*slip, path): re.sub(*slip, own[path]) for path in own}
        )

    hold(law, guilty(stock, failing_checks), st.data())
