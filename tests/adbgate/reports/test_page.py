import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from adbgate.model.cause import Cause
from adbgate.model.record import Record, RunOptions, Status
from adbgate.reports.evidence_json import evidence_in_html
from support import records
from support.records import as_evidence, as_junit, as_page


def page(record: Record) -> str:
    return as_page(record)


def part(record: Record, tag: str) -> str:
    return page(record).split(f"<{tag}")[1].split(f"</{tag}>")[0]


@pytest.mark.parametrize(
    ("record", "label"),
    [
        (records.passing(), "PASS"),
        (records.passing(source="fake"), "PASS-FAKE"),
        (records.passing(source="replay"), "PASS-REPLAY"),
        (records.failing(source="fake"), "FAIL"),
        (records.passing(finished_at=None), "INCOMPLETE"),
        (records.skipping(source="fake", options=RunOptions(allow_skip=True)), "INCOMPLETE"),
    ],
)
def test_the_head_and_the_first_heading_carry_the_result(record, label):
    head, body = page(record).split("</head>")
    assert f'<meta name="adbgate-result" content="{label}">' in head
    assert re.search("<h1.*?>(.*?)</h1>", body)[1] == label


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"source": "fake", "options": RunOptions(fake_device="healthy")}, "a fake device (healthy)"),
        ({"source": "replay"}, "a replay of a recording"),
        ({"options": RunOptions(since="0")}, "Weakened by --since=0"),
        ({"options": RunOptions(allow_restarts=2)}, "Weakened by --allow-restarts=2"),
        ({"options": RunOptions(allow_skip=True)}, "Weakened by --allow-skip"),
    ],
)
def test_what_weakens_a_run_is_said_beside_the_verdict(changes, words):
    assert words in part(records.passing(**changes), "header")
    assert "caveat" not in part(records.passing(), "header")


@pytest.mark.parametrize(
    ("cause", "suspect"),
    [(Cause.CRASHED, "at the build"), (Cause.TIMED_OUT, "the lab"), (Cause.TEST_ERROR, "at the suite")],
)
def test_a_failure_names_its_one_suspect(cause, suspect):
    header = part(records.ending_in(Status.FAIL, cause, "broke"), "header")
    assert re.findall("at the build|the lab|at the suite", header) == [suspect]


def test_a_long_list_of_reasons_is_cut_and_says_so():
    header = part(records.passing(checks=[records.check(status=Status.FAIL)] * 25), "header")
    assert header.count("<li>") == 11
    assert "<li>and 15 more</li>" in header


def test_the_suite_and_the_limit_are_stated():
    account = part(records.passing(), "main")
    assert f"test_sidebar.py <small>SHA-256 <code>{'5e' * 32}" in account
    assert "Anything that no check asked about" in account


def test_shared_output_appears_once_and_under_the_failure():
    checks = [records.check(commands=["c1"]), records.check(commands=["c1"], status=Status.FAIL)]
    record = records.passing(checks=checks, commands=[records.command(stdout="the output")])
    passed, failed = part(record, "main").split('data-status="FAIL"')
    assert (passed.count("the output"), failed.count("the output")) == (0, 1)
    assert 'href="#command-0"' in passed
    assert 'id="command-0"' in failed


def test_a_command_of_no_check_is_shown_with_its_fault():
    lost = records.command(status=None, error="connection reset", cut=True, stderr="oh\x1b[2J", counts=False)
    others = part(records.passing(commands=[lost]), "main").split("Other commands")[1]
    for words in ["no exit status, 12 ms, not counted", "connection reset", "output is cut", r"oh\x1b[2J"]:
        assert words in others


def test_a_long_list_links_to_its_failures_its_skips_and_its_slowest_checks():
    checks = [records.check(id=f"k{number}", duration_ms=number % 7) for number in range(12)]
    checks[8].status, checks[9].status = Status.FAIL, Status.SKIP
    lines = re.findall(r'(?s)class="index"><b>(\w+)(.*?)</p>', page(records.passing(checks=checks)))
    links = {title: re.findall(r"#check-(\d+)", rest) for title, rest in lines}
    assert links == {"Failed": ["8"], "Skipped": ["9"], "Slowest": ["6", "5", "4"]}
    assert 'class="index"' not in page(records.failing())


def test_size_follows_the_record_when_every_check_shares_a_large_command():
    large = records.command(command="c" * 60_000, stdout="o" * 60_000)
    checks = [records.check(id=f"k{number}", commands=["c1"]) for number in range(500)]
    assert len(page(records.passing(checks=checks, commands=[large]))) < 2_000_000


def test_an_answer_that_came_many_times_is_shown_once_under_the_failure_and_linked_from_the_rest():
    answer = "a service\n" * 20 + "the last service\n"
    commands = [records.command(id=f"c{number}", stdout=answer) for number in range(4)]
    checks = [records.check(id=f"k{number}", commands=[f"c{number}"]) for number in range(3)]
    checks[1].status, checks[1].cause = Status.FAIL, Cause.MISMATCH
    record = records.passing(checks=checks, commands=commands)
    account = part(record, "main")
    assert (account.count("the last service"), account.count('href="#output-1"')) == (1, 3)
    assert account.index('id="output-1"') < account.index("the last service") < account.index('id="check-2"')
    assert (page(record).count("the last service"), as_junit(record).count("the last service")) == (2, 1)


def test_the_environment_stays_out(monkeypatch):
    monkeypatch.setenv("JENKINS_URL", "from-the-environment")
    monkeypatch.setenv("GIT_URL", "from-the-environment")
    assert "from-the-environment" not in page(records.passing())


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=()), min_size=1))
@example("</head><body></body></script><!--\0\ud800\u202e{{ 1 }}")
def test_no_text_changes_the_markup_or_hides_in_it(text):
    record = records.saying(f"a{text}")
    html = page(record)
    assert html.count("<") == page(records.saying("a")).count("<")
    assert html.replace("\n", "").replace("\t", "").isprintable()
    assert evidence_in_html(html.encode()) == as_evidence(record).encode()
