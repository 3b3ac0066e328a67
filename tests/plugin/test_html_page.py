"""The page that pytest-html writes for `--html`."""

import signal
from base64 import b64decode, b64encode

import pytest

from support.browser import ask, needs_chromium
from support.html_page import HTML, HTML_PLUGINS, read_page
from support.runs import ADBGATE, BARE_PYTEST, PYTEST, VERIFY, open_project, sampled, wait_until

XDIST = ("-pxdist.plugin", "-n2")
WAYS = {"pytest": PYTEST, "verify": VERIFY, "pytest -n2": (*PYTEST, *XDIST), "verify -n2": (*VERIFY, *XDIST)}
TESTS = """
    def test_service(device):
        "Is it there?"
        assert device.service("sidebar")
    def test_app(device):
        assert device.package("com.android.sidebar").installed
"""
CRASH = "FATAL EXCEPTION: main\nProcess: com.android.sidebar, PID: 7\njava.lang.Error"
CRASHES_LATE = {"reactions": [{"command": "^echo late", "logs": [{"message": CRASH, "pid": 7}]}]}
LATE = "def test_late(device):\n    device.shell('echo late')\n"
TEAM = """
    import itertools, shutil, pytest
    calls = itertools.count(1)
    def pytest_html_report_title(report):
        report.title = f"Panel nightly {next(calls)}"
    def pytest_html_results_summary(prefix):
        prefix.append("<p>ours first</p>")
    def pytest_html_results_table_header(cells):
        cells.insert(2, "<th>About</th>")
    def pytest_html_results_table_row(report, cells):
        next(calls)
        cells.insert(2, f"<td>{report.description}</td>")
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(item):
        report = yield
        report.description = item.function.__doc__
        return report
    def pytest_terminal_summary():
        shutil.copy("page.html", "published.html")
    def pytest_unconfigure():
        print("calls:", next(calls) - 1)
"""
STALE = '<!DOCTYPE html><body><section id="adbgate-verdict"><h1>adbgate: RESULT PASS</h1></section></body>'


@pytest.mark.parametrize("way", sampled(WAYS, "verify"))
def test_a_crash_after_the_last_test_is_on_the_page_that_a_hook_publishes(tmp_path, way):
    with open_project(tmp_path, {"serial": "a"}, {"serial": "b"} | CRASHES_LATE) as project:
        project.write({"test_a.py": LATE, "conftest.py": TEAM})
        project.run(*WAYS[way], *HTML, "test_a.py", project.all_serials).ends("FAIL")
        pages = read_page(project), read_page(project, "published.html")
    for page in pages:
        assert (page.verdict, page.outcomes("")) == ("RESULT FAIL", ["Passed"] * 8)
        assert "<summary>FAIL run:crash buffer[b]</summary>" in page.banner
        assert ["$ echo late  (exit 0" in row["log"] for row in page.rows("test_late")] == [True, True]


def test_a_check_that_never_ran_is_named_and_the_projects_hooks_run_once(project):
    project.write({"test_a.py": TESTS, "conftest.py": TEAM, "a.toml": '[[service]]\nname = "sidebar"'})
    project.pytest(*HTML, "test_a.py", "a.toml", "-k", "not app").ends("INCOMPLETE").shows("calls: 16")
    page = read_page(project)
    assert page.verdict == "RESULT INCOMPLETE"
    assert "never ran: 1</summary><ul><li>test_a.py::test_app</li>" in page.banner
    assert page.rows("test_service")[0]["resultsTableRow"][2] == "<td>Is it there?</td>"
    assert [len(row["resultsTableRow"]) for row in page.rows("")] == [5] * 5
    assert page.rows("test_boot_completed")[0]["resultsTableRow"][2] == "<td></td>"
    for kept in (">Panel nightly 1</title>", ">Panel nightly 1</h1>", "<p>ours first</p>"):
        assert page.text.count(kept) == 1


@pytest.mark.exhaustive
@pytest.mark.parametrize("way", WAYS)
def test_a_pass_says_nothing_else_and_its_report_gates(project, way):
    project.write({"suite/test_a.py": TESTS})
    for _ in range(2):
        project.run(*WAYS[way], *HTML_PLUGINS, "--html=suite/page.html", "suite").ends("PASS")
    page = read_page(project, "suite/page.html")
    assert (page.verdict, page.outcomes("")) == ("RESULT PASS", ["Passed"] * 5)
    assert "INCOMPLETE" not in page.text
    project.run(*ADBGATE, "gate", "reports/latest", "--suite=suite").ends("PASS")
    project.run(*ADBGATE, "gate", "suite/page.html").refused("holds no evidence")


@pytest.mark.parametrize("way", sampled(WAYS, "pytest"))
def test_a_pass_is_on_the_page_only_once_pytest_has_ended(project, way):
    project.write({"test_a.py": TESTS, "conftest.py": TEAM})
    project.run(*WAYS[way], *HTML, "test_a.py").ends("PASS")
    assert [read_page(project, name).verdict for name in ("published.html", "page.html")] == [
        "RESULT INCOMPLETE so far",
        "RESULT PASS",
    ]


ENDINGS = {
    "too many warnings": (
        "import warnings\ndef pytest_configure(config):\n    config.option.max_warnings = 0\n"
        "def pytest_runtest_call():\n    warnings.warn('so')"
    ),
    "a kill of every process after it": (
        "import os\ndef pytest_unconfigure(config):\n"
        "    if any(type(one).__name__ == 'Supervision' for one in config.pluginmanager.get_plugins()):\n"
        "        os.kill(os.getppid(), 9)\n    os.kill(os.getpid(), 9)"
    ),
    "an error at the session's end": "def pytest_sessionfinish():\n    raise RuntimeError('late')",
    "an error after it": "def pytest_unconfigure():\n    raise RuntimeError('late')",
    "an exit after it": "import os\ndef pytest_unconfigure():\n    os._exit(0)",
    "an interrupt": "def pytest_runtest_call(item):\n    if 'app' in item.name: raise KeyboardInterrupt",
    "a kill": "import os\ndef pytest_runtest_call(item):\n    if 'app' in item.name: os._exit(0)",
    "a kill before any test": "import os\nos._exit(0)",
}


@pytest.mark.parametrize("ending", sampled(ENDINGS, "a kill of every process after it"))
@pytest.mark.parametrize("way", sampled(["pytest", "verify"], "verify"))
@pytest.mark.parametrize("live", sampled(["false", "true"], "true"))
def test_a_run_that_ends_badly_leaves_no_pass(project, ending, way, live):
    project.write({"test_a.py": TESTS, "conftest.py": ENDINGS[ending], "page.html": STALE})
    run = project.run(*WAYS[way], *HTML, "test_a.py", f"-ogenerate_report_on_test={live}")
    page = read_page(project)
    assert "RESULT PASS" not in page.text + run.stdout
    if "RESULT" in run.stdout:
        assert page.verdict == run.lines[-1]
    else:
        assert "RESULT INCOMPLETE" in page.text or "INCOMPLETE so far: page.html</h1>" in page.text
    if (ending, live) == ("a kill", "true"):
        assert page.outcomes("test_service") == ["Passed"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("way", WAYS)
def test_a_signal_shows_on_the_page(project, way):
    waits = "import time\ndef test_waits(device):\n    open('began', 'w').close()\n    time.sleep(60)\n"
    project.write({"test_a.py": waits})
    process = project.start(*WAYS[way], *HTML, "test_a.py")
    wait_until((project.path / "began").exists)
    process.send_signal(signal.SIGTERM)
    assert process.communicate(timeout=60)[0].splitlines()[-1] == read_page(project).verdict
    assert "<li>test_a.py::test_waits</li>" in read_page(project).banner


REFUSALS = {
    "a bad value": ("--wait=soon", "test_a.py"),
    "an unknown option": ("--nope", "test_a.py"),
    "no such suite": ("nope.py", "--wait=1"),
    "a bad expression": ("test_a.py", "-k", "and and"),
}


@pytest.mark.parametrize("refusal", sampled(REFUSALS, "a bad value"))
@pytest.mark.parametrize("way", sampled(["pytest", "verify"], "verify"))
@pytest.mark.parametrize("where", sampled(["line", "ini", "variable"], "ini"))
def test_a_refused_run_takes_the_older_pass_away(project, refusal, way, where):
    option = "--html page.html"
    ini = f"[pytest]\naddopts = {option if where == 'ini' else ''}\n"
    project.write({"test_a.py": TESTS, "page.html": STALE, "pytest.ini": ini})
    words = [*HTML_PLUGINS, *REFUSALS[refusal], *(option.split() if where == "line" else [])]
    run = project.run(*WAYS[way], *words, env={"PYTEST_ADDOPTS": option if where == "variable" else None})
    assert run.status in (2, 4), str(run)
    assert read_page(project).verdict == "RESULT INCOMPLETE"


@pytest.mark.exhaustive
@pytest.mark.parametrize("way", ["pytest", "verify"])
def test_a_bad_path_is_refused_before_a_device_is_asked(project, way):
    project.write({"test_a.py": TESTS, "folder/file": ""})
    command = (*WAYS[way], *HTML_PLUGINS, "test_a.py", "--report-dir=out")
    project.run(*command, "--html=out/report.html").refused("adbgate's own report: name another file")
    assert project.reported("out") == "INCOMPLETE"
    project.run(*command, "--html=folder").refused("Is a directory")
    project.run(*command, "--html", "test_a.py", "--wait=soon").refused("--wait")
    assert "def test_app" in (project.path / "test_a.py").read_text()
    assert project.device.round_trips == []


@pytest.mark.exhaustive
@pytest.mark.parametrize("way", WAYS)
def test_a_part_that_passes_is_no_pass(project, way):
    project.write({"test_a.py": TESTS})
    run = project.run(*WAYS[way], *HTML, "test_a.py", "--partial", "-k", "service")
    page = read_page(project)
    assert (run.status, page.verdict) == (0, "RESULT INCOMPLETE (the part that ran passed)")
    assert "<li>test_a.py::test_app</li>" in page.banner


@pytest.mark.exhaustive
def test_a_pass_that_no_device_earned_says_so_at_the_top(project):
    project.verify(*HTML, "--fake-device=healthy", "--record=run.json").ends("PASS")
    assert read_page(project).verdict == "RESULT PASS, on a fake device"
    project.verify(*HTML, "--replay=run.json").ends("PASS")
    assert read_page(project).verdict == "RESULT PASS, in a replay"


@pytest.mark.exhaustive
def test_an_unreachable_device_has_no_green_row(project):
    project.write({"test_a.py": TESTS})
    project.verify(*HTML, "test_a.py", "--serial=absent").ends("FAIL")
    page = read_page(project)
    assert (page.verdict, "Passed" in page.outcomes("")) == ("RESULT FAIL", False)


@pytest.mark.exhaustive
def test_a_soak_has_one_row_for_each_way_that_a_test_ended(project):
    flaky = (
        "import pytest_html\nrounds = []\ndef test_flaky(device, extras):\n"
        "    extras.append(pytest_html.extras.text(f'round {len(rounds)}'))\n"
        "    rounds.append(device.service('sidebar'))\n    assert len(rounds) != 2\n"
    )
    project.write({"test_a.py": flaky})
    project.verify(*HTML, "test_a.py", "--repeat=3").ends("FAIL")
    page = read_page(project)
    assert (page.outcomes("test_flaky"), len(page.rows(""))) == (["Passed", "Failed"], 5)
    [extra] = page.rows("test_flaky")[0]["extras"]
    assert b64decode(extra["content"].split(",")[1]) == b"round 0"
    assert "<summary>FAIL test_a.py::test_flaky</summary>" in page.banner
    assert "2 passed, 1 failed, first in round 2" in page.banner


@pytest.mark.exhaustive
def test_a_test_that_passes_only_in_part_has_no_green_row(project):
    tests = """
        import pytest
        @pytest.fixture
        def breaks():
            yield
            raise RuntimeError
        def test_x_teardown(device, breaks):
            assert device.service("sidebar")
        def test_x_subtests(device, subtests):
            for name in ("nope", "sidebar"):
                with subtests.test(name):
                    assert device.service(name)
        def test_x_skips(device, subtests):
            with subtests.test():
                pytest.skip("no")
            assert device.service("sidebar")
        tries = []
        @pytest.mark.flaky(reruns=1)
        def test_x_flaky(device):
            tries.append(device.service("sidebar"))
            assert len(tries) == 2
    """
    project.write({"test_a.py": tests})
    project.pytest(*HTML, "-ppytest_rerunfailures", "test_a.py").ends("FAIL")
    page = read_page(project)
    outcomes = [page.outcomes(f"test_x_{name}") for name in ("teardown", "subtests", "skips")]
    assert outcomes == [["Failed", "Error"], ["Failed"], ["Skipped"]]
    assert set(page.outcomes("test_x_flaky")) == {"Rerun", "Failed"}


@pytest.mark.parametrize("way", sampled(WAYS, "pytest"))
@pytest.mark.parametrize("alone", sampled([True, False], True))
def test_extras_stay_and_what_a_later_test_types_is_masked(project, way, alone):
    tests = """
        import pytest
        from pytest_html import extras as make
        WORD = "Zq7" + "typed"
        def test_early(device, extras):
            print(WORD)
            extras += [make.text(f"got {WORD}", "log"), make.json({"a": [WORD]}), make.png("aGk=")]
            extras += [make.url(f"https://example.org/?a&{WORD}", WORD), make.html(f"<i>{WORD}</i>")]
            device.shell(f"echo {WORD}")
        def test_skips(device):
            pytest.skip(WORD)
        def test_types(device):
            device.type_text(WORD)
    """
    project.write({"test_a.py": tests})
    form = ["--self-contained-html"] if alone else []
    project.run(*WAYS[way], *HTML_PLUGINS, "--html=page.html", *form, "test_a.py").ends("INCOMPLETE")
    page = read_page(project)
    places = [extra["content"] for extra in page.rows("test_early")[0]["extras"][:3]]
    held = [b64decode(at.split(",")[1]) if alone else (project.path / at).read_bytes() for at in places]
    assert held == [b"got TYPED-TEXT", b'{"a": ["TYPED-TEXT"]}', b"hi"]
    assert "Zq7" not in page.text
    assert b64encode(b"got Zq7typed").decode() not in page.text
    [early] = [one for one in project.evidence()["checks"] if one["id"].endswith("test_early")]
    assert early["extras"][3]["content"] == "https://example.org/?a&TYPED-TEXT"


@pytest.mark.exhaustive
@pytest.mark.parametrize("way", WAYS)
def test_a_page_that_a_kill_leaves_holds_nothing_that_was_typed(project, way):
    tests = """
        import os
        from pytest_html import extras as make
        WORD = "Zq7" + "<'typed'>"
        def test_types(device, extras):
            device.type_text(WORD)
            extras += [make.text(WORD), make.json([WORD]), make.url(WORD, WORD)]
        def test_dies(device):
            os._exit(0)
    """
    project.write({"test_a.py": tests})
    project.run(*WAYS[way], *HTML_PLUGINS, "--html=out/page.html", "-ogenerate_report_on_test=1", "test_a.py")
    assert read_page(project, "out/page.html").outcomes("test_types") == ["Passed"]
    assert [file for file in project.path.glob("out/**/*.*") if "Zq7" in file.read_text()] == []


@pytest.mark.exhaustive
def test_a_page_that_a_conftest_names_is_written_unless_pytest_html_is_off(project):
    conftest = "def pytest_configure(config):\n    config.option.htmlpath = 'page.html'\n"
    project.write({"test_a.py": TESTS, "conftest.py": conftest})
    project.verify("-pno:html", "test_a.py").ends("PASS")
    assert not (project.path / "page.html").exists()
    project.verify(*HTML_PLUGINS, "test_a.py").ends("PASS")
    assert read_page(project).verdict == "RESULT PASS"


def test_a_run_that_is_left_alone_gets_pytest_htmls_own_page(project):
    project.write({"test_a.py": "import pytest\n@pytest.mark.parametrize('a', ['<b>'])\ndef test_a(a): pass"})
    pages = []
    for command in (PYTEST, BARE_PYTEST):
        assert project.run(*command, *HTML, "test_a.py", env={"ANDROID_SERIAL": None}).status == 0
        pages.append(read_page(project))
    assert "adbgate-verdict" not in pages[0].text
    ours, theirs = ([(row["testId"], row["log"]) for row in page.rows("")] for page in pages)
    assert ours == theirs


@pytest.mark.browser
@needs_chromium
@pytest.mark.parametrize("blocked", [False, True], ids=["scripts on", "scripts off"])
def test_in_a_browser_the_verdict_shows_and_markup_stays_text(project, blocked):
    tests = """
        import pytest
        from pytest_html import extras as make
        MARKUP = '"></section></pre><img class="planted" src="/planted">'
        @pytest.mark.parametrize("text", [MARKUP])
        def test_a(device, extras, text):
            said = device.shell(f"echo '{text}'").stdout
            extras += [make.text(said, said), make.url(said, said)]
            pytest.fail(said)
        @pytest.mark.parametrize("text", [MARKUP])
        def test_left_out(device, text): pass
    """
    project.write({"test_a.py": tests})
    project.verify(*HTML, "test_a.py", "-k", "not left_out").ends("FAIL")
    probe = """const heading = page.querySelector("#adbgate-verdict h1");
        return [heading.innerText, heading.getBoundingClientRect().top, all(".planted").length]"""
    heading, top, planted = ask(read_page(project).text, probe, blocked=blocked)
    assert (heading, planted) == ("adbgate: RESULT FAIL", 0)
    assert top < 300 if blocked else top == 0
