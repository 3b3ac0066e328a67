"""Running a part of a suite, with and without --partial."""

import json

import pytest

from support.runs import ADBGATE, BARE_PYTEST, PART_PASSED, PYTEST, VERIFY, open_project, sampled

TESTS = """
    import pytest
    @pytest.mark.quick
    def test_service(device): assert device.service("sidebar")
    def test_broken(device): assert device.service("nope")
    class TestMany:
        @pytest.mark.parametrize("n", range(20))
        def test_one(self, device, n): assert device.service("sidebar")
"""
SUITE = {"test_a.py": TESTS, "pytest.ini": "[pytest]\nmarkers = quick"}
SERVICE = ("test_a.py", "-k", "service", "--partial")
BASELINE = ("PASS  sys.boot_completed", "PASS  system_server", "PASS  crash buffer")
SPEC = """
    [[do]]
    id = "set"
    set_property = { name = "debug.mode", value = "a" }
    [[command]]
    id = "poke"
    run = "true"
    [[service]]
    id = "other"
    name = "sidebar"
    [[ui]]
    check_id = "looks"
    text = "nothing like it"
    absent = true
    [[log]]
    id = "quiet"
    matches = "FATAL"
    absent = true
    since = "step"
    [[property]]
    id = "mode"
    name = "debug.mode"
    equals = "a"
    [[do]]
    id = "later"
    reboot = true
"""


def causes(project):
    return {check["id"].rpartition("::")[2]: check["cause"] for check in project.evidence()["checks"]}


def test_a_part_that_passes_exits_0_and_is_no_pass_anywhere(project):
    project.write(SUITE | {"policy.toml": '[[require]]\nproduct = "fake_phone"\nsuite = "test_a.py"'})
    run = project.verify(*SERVICE).ends(PART_PASSED).shows(*BASELINE, "4 passed, 21 deselected")
    assert "--partial" not in run.stdout
    assert project.reported() == "INCOMPLETE"
    assert list(causes(project).values()).count("left_out") == 21
    for demand in ("--suite=test_a.py", "--policy=policy.toml"):
        project.run(*ADBGATE, "gate", "reports/latest", demand).ends("INCOMPLETE")
    project.run(*ADBGATE, "summary", "reports/latest").shows("## adbgate: INCOMPLETE", "The part that ran")


@pytest.mark.parametrize("part", sampled(["test_a.py::test_service", "-kservice"], "test_a.py::test_service"))
def test_pytest_counts_the_baseline_and_what_is_left_out_as_collected(project, part):
    project.write(SUITE)
    project.run(*PYTEST, part, "--partial").shows("collected 25 items / 21 deselected / 4 selected")


SELECTIONS = {
    "test_a.py -m quick": "-m",
    "test_a.py --deselect=test_a.py::test_broken": "--deselect",
    "test_a.py::TestMany::test_one[7]": "a node id",
    "test_a.py::TestMany -k 7": "-k and a node id",
    "test_a.py -k service -pxdist.plugin -n2": "-k",
    "test_a.py -k service --repeat=2": "-k",
}


@pytest.mark.parametrize("command", sampled([PYTEST, VERIFY], PYTEST), ids=["pytest", "verify"])
@pytest.mark.parametrize("words", sampled(SELECTIONS, "test_a.py -m quick"))
def test_each_way_to_select_is_forgiven(project, command, words):
    project.write(SUITE)
    run = project.run(*command, *words.split(), "--partial").ends(PART_PASSED).shows(*BASELINE)
    (line,) = [line for line in run.checks if line.startswith("SKIP")]
    assert line.endswith(f"not run: left out by {SELECTIONS[words]}")


def test_without_the_option_one_line_names_it(project):
    project.write(SUITE)
    run = project.verify("test_a.py", "-k", "service").ends("INCOMPLETE")
    (line,) = [line for line in run.lines if "left out" in line]
    assert line.endswith("and 22 more not run: left out by -k; to try only a part, add --partial")
    assert "SUMMARY PASS=1 FAIL=0 SKIP=24" in run.lines


@pytest.mark.exhaustive
def test_a_node_id_leaves_one_line_also_when_only_the_tests_show_a_verification(project):
    project.write(SUITE)
    run = project.pytest("test_a.py::TestMany::test_one[9]", "test_a.py::test_service").ends("INCOMPLETE")
    assert len(run.checks) == 6
    assert "and 18 more not run: left out by a node id" in run.checks[-1]


@pytest.mark.parametrize(
    "words", sampled(["-kboot", "adbgate/suites/test_sidebar.py::test_boot_completed"], "-kboot")
)
def test_a_baseline_check_is_a_part(project, words):
    project.write(SUITE)
    suite = ["test_a.py"] * words.startswith("-k")
    project.verify(*suite, words, "--partial").ends(PART_PASSED).shows(*BASELINE)


@pytest.mark.exhaustive
def test_a_baseline_check_that_failed_runs_again(project):
    project.write(SUITE)
    project.device.properties["sys.boot_completed"] = "0"
    project.verify("test_a.py", "-k", "not broken", "--partial").ends("FAIL")
    project.device.properties["sys.boot_completed"] = "1"
    project.verify("test_a.py", "--lf", "--partial").ends(PART_PASSED).shows("SUMMARY PASS=3 FAIL=0 SKIP=22")


@pytest.mark.exhaustive
def test_a_conftest_may_add_the_mark_and_drop_what_is_not_selected(project):
    marks = DROPS + "        items[1].add_marker('quick')"
    project.write(SUITE | {"conftest.py": marks})
    project.verify("test_a.py", "-mquick", "-kMany", "--partial").ends(PART_PASSED).shows("SUMMARY PASS=4 ")


@pytest.mark.exhaustive
def test_with_nothing_left_out_it_is_an_ordinary_run(project):
    project.verify("--partial", "-k", "service or app").ends("PASS")
    project.run(*ADBGATE, "gate", "reports/latest").ends("PASS")


@pytest.mark.exhaustive
def test_what_x_stops_takes_one_line(project):
    project.write(SUITE)
    run = project.verify("test_a.py", "-x", "--partial").ends("FAIL")
    assert [line for line in run.checks if line.startswith("SKIP")] == run.checks[-1:]
    assert "and 18 more not run: pytest stopped" in run.checks[-1]


DROPS = """
    def pytest_collection_modifyitems(config, items):
        config.hook.pytest_deselected(items=[items.pop(0)])
"""
NOT_APPLICABLE = "import adbgate\ndef test_b(device): device.shell('true'); adbgate.not_applicable('x')"
UNFORGIVEN = {
    "dropped": (
        {"conftest.py": DROPS},
        ["-k", "service or 7"],
        "INCOMPLETE",
        "SKIP  test_a.py::test_service not run: a conftest",
    ),
    "dropped, with --lf": (
        {"conftest.py": DROPS},
        ["-k", "service or 7", "--lf", "--sw"],
        "INCOMPLETE",
        "SKIP  test_a.py::test_service not run: a conftest",
    ),
    "typo": ({}, ["-k", "srevice"], "INCOMPLETE", "SKIP  the selection matches no check"),
    "failure": ({}, ["-k", "broken"], "FAIL", "FAIL  test_a.py::test_broken"),
    "unreachable": ({}, ["--serial=gone"], "FAIL", "FAIL  device gone"),
    "ignored": ({"test_b.py": "def test_b(): pass"}, ["--ignore=test_b.py"], "INCOMPLETE", "SKIP  test_b.py"),
    "broken file": ({"test_b.py": "import nothing"}, [], "FAIL", "FAIL  test_b.py cannot be collected"),
    "skip": (
        {"test_b.py": "import pytest\ndef test_service(): pytest.skip()"},
        [],
        "INCOMPLETE",
        "SKIP  test_b.py::test_service skipped",
    ),
    "exit after the last test": (
        {"conftest.py": "import pytest\ndef pytest_sessionfinish(): pytest.exit('bye', 3)"},
        [],
        "INCOMPLETE",
        "SKIP  run ",
    ),
    "nothing applies": (
        {"test_b.py": NOT_APPLICABLE},
        ["-k", "test_b.py"],
        "INCOMPLETE",
        "SKIP  the selection holds no check that passed",
    ),
    "set-up only": ({}, ["--setup-only"], "INCOMPLETE", "SKIP  test_a.py::test_service not run"),
}


@pytest.mark.parametrize("name", sampled(UNFORGIVEN, "dropped", "typo"))
def test_nothing_but_the_selection_is_forgiven(project, name):
    files, words, result, line = UNFORGIVEN[name]
    project.write(SUITE | files)
    project.verify(".", "-k", "service", "--partial", *words).ends(result).shows(line)


@pytest.mark.exhaustive
def test_a_known_failure_passes_only_beside_a_check_that_does(project):
    waiver = 'known_failure = "test_broken"\nfails_with = "registered"\nreason = "r"\nexpires = 2099-01-01'
    project.write(SUITE | {"w.toml": f"[[waiver]]\n{waiver}"})
    words = ["test_a.py", "--waivers=w.toml", "--partial", "-k"]
    project.verify(*words, "service or broken").ends(PART_PASSED).shows("KNOWN")
    project.verify(*words, "broken").ends("INCOMPLETE")


SETS = "def pytest_configure(config): config.option.adbgate_partial = True"
LASTING = {
    "variable": ({}, [], "by PYTEST_ADDOPTS"),
    "ini": ({"pytest.ini": "[pytest]\naddopts = --partial"}, [], "by addopts"),
    "ini, and typed": ({"pytest.ini": "[pytest]\naddopts = --partial"}, ["--partial"], "by addopts"),
    "-o": ({}, ["-o", "addopts=--partial"], "by addopts"),
    "file": ({"words": "--partial"}, ["@words"], "by an @FILE"),
    "conftest": ({"conftest.py": SETS}, [], "a conftest"),
    "conftest, with a serial": ({"conftest.py": SETS}, ["--serial=fake-0"], "a conftest"),
    "abbreviation": ({}, ["--parti"], "--parti"),
}


@pytest.mark.parametrize("command", sampled([PYTEST, VERIFY], VERIFY), ids=["pytest", "verify"])
@pytest.mark.parametrize("name", sampled(LASTING, "variable"))
def test_it_is_taken_only_from_the_command_line(project, command, name):
    files, words, why = LASTING[name]
    project.write(SUITE | files)
    env = {"PYTEST_ADDOPTS": "--partial"} if name == "variable" else {}
    run = project.run(*command, "test_a.py", "-k", "service", *words, env=env)
    assert run.status == (4 if (name, command) == ("abbreviation", PYTEST) else 2), str(run)
    assert why in run.stderr
    assert not project.device.round_trips


@pytest.mark.exhaustive
def test_a_conftest_may_load_the_plugin(project):
    project.write(SUITE | {"conftest.py": "pytest_plugins = ['pytest_adbgate']"})
    project.run(*BARE_PYTEST, *SERVICE).ends(PART_PASSED)
    project.run(*BARE_PYTEST, *SERVICE, env={"PYTEST_ADDOPTS": "--partial"}).refused("PYTEST_ADDOPTS")


@pytest.mark.exhaustive
def test_a_feature_is_not_verified_in_part(project, tree):
    project.run(*ADBGATE, "feature", "verify", "--partial", cwd=tree).refused("arguments: --partial")


def test_a_table_brings_the_actions_before_it_and_its_step(project):
    project.write({"s.toml": SPEC})
    project.verify("s.toml", "-k", "quiet", "--partial").ends(PART_PASSED)
    left_out = [name for name, cause in causes(project).items() if cause == "left_out"]
    assert left_out == ["other", "looks", "mode", "later"]


@pytest.mark.parametrize(
    "words", sampled(["-kmode and not set", "--deselect=s.toml::set"], "-kmode and not set")
)
def test_an_action_that_the_user_rules_out_is_not_brought(project, words):
    project.write({"s.toml": SPEC})
    project.verify("s.toml", words, "--partial").ends("INCOMPLETE")
    assert (causes(project)["set"], causes(project)["mode"]) == ("left_out", "blocked")


@pytest.mark.exhaustive
def test_ruling_out_another_table_still_brings_the_action(project):
    project.write({"s.toml": SPEC})
    project.verify("s.toml", "-kmode and not later", "--partial").ends(PART_PASSED)
    assert causes(project)["set"] != "left_out"


@pytest.mark.exhaustive
def test_the_last_failed_table_runs_again_where_it_failed(tmp_path):
    with open_project(tmp_path, {}, {"services": {"sidebar": False}}) as project:
        project.write({"s.toml": SPEC.rpartition("[[do]]")[0]})
        project.verify("s.toml").ends("PASS")
        assert not (tmp_path / ".pytest_cache").exists()
        project.verify("s.toml", project.all_serials).ends("FAIL")
        project.write({"s.toml": SPEC.rpartition("[[do]]")[0].replace("sidebar", "package")})
        project.verify("s.toml", project.all_serials, "--lf", "--partial").ends(PART_PASSED)
        ran = [
            one for one in project.evidence()["checks"] if one["status"] == "PASS" and one["role"] == "own"
        ]
        assert [(one["id"], one["device"]) for one in ran] == [
            ("s.toml::set", "fake-1"),
            ("s.toml::other", "fake-1"),
        ]


@pytest.mark.parametrize("command", [PYTEST, VERIFY], ids=["pytest", "verify"])
@pytest.mark.parametrize("option", ["--lf", "--sw"])
@pytest.mark.exhaustive
def test_a_test_that_adbgate_failed_runs_again(project, command, option):
    """pytest itself would pass it. Its --lf would not even collect the other file."""
    swallows = "def test_b(device):\n    try: device.shell('{}')\n    except Exception: pass"
    project.write(
        {"test_a.py": "def test_a(device): device.shell('true')", "test_b.py": swallows.format("false")}
    )
    project.run(*command, ".", option).ends("FAIL")
    project.write({"test_b.py": swallows.format("true")})
    run = project.run(*command, ".", option, "--partial").ends(PART_PASSED)
    run.shows(*BASELINE, "PASS  test_b.py::test_b", f"SKIP  test_a.py::test_a not run: left out by {option}")


@pytest.mark.exhaustive
def test_a_part_makes_no_earlier_run_good(project):
    project.write(SUITE)
    attached = project.server.devices.pop()
    project.verify("test_a.py", "--report-dir=lost").ends("FAIL")
    project.server.devices.append(attached)
    project.verify(*SERVICE, "--report-dir=part").ends(PART_PASSED)
    lost = project.path / "lost/evidence.json"
    lost.write_text(json.dumps(project.evidence("lost") | {"started_at": "2020-01-01T00:00:00+00:00"}))
    project.run(*ADBGATE, "gate", str(lost), "part", "--suite=test_a.py").ends("FAIL")


@pytest.mark.exhaustive
def test_a_soak_of_a_part_counts_its_rounds_as_passed_and_history_counts_only_what_ran(project):
    project.write(SUITE)
    project.verify(*SERVICE, "--repeat=2").ends(PART_PASSED)
    assert project.evidence()["soak"]["passed"] == 2
    history = project.run(*ADBGATE, "history", "reports", "--json")
    assert '"skipped": 2' not in history.stdout
    project.run(*ADBGATE, "gate", "reports/latest", "--suite=test_a.py").ends("INCOMPLETE")
