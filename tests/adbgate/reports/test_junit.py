from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from adbgate._util.text import visible
from adbgate.model.cause import Cause
from adbgate.model.record import Record, RunOptions, Status
from support import records
from support.records import as_junit


def suite(record: Record) -> ElementTree.Element:
    return ElementTree.fromstring(as_junit(record).encode())[0]


def properties(record: Record) -> dict[str, str]:
    return {each.get("name"): each.get("value") for each in suite(record).iter("property")}


@pytest.mark.parametrize(
    ("record", "result", "counts"),
    [
        (records.passing(), "PASS", (5, 0, 0, 0)),
        (records.ending_in(Status.NOT_APPLICABLE, Cause.NOT_APPLICABLE, ""), "PASS", (5, 0, 0, 1)),
        (records.failing(), "FAIL", (5, 1, 0, 0)),
        (records.ending_in(Status.FAIL, Cause.TIMED_OUT, "query failed"), "FAIL", (5, 0, 1, 0)),
        (records.passing(commands=[records.command(status=None)]), "FAIL", (6, 0, 1, 0)),
        (records.skipping(), "INCOMPLETE", (6, 0, 1, 1)),
        (records.skipping(source="fake", options=RunOptions(allow_skip=True)), "INCOMPLETE", (6, 0, 1, 1)),
        (records.passing(finished_at=None), "INCOMPLETE", (6, 0, 1, 0)),
        (records.passing(checks=[]), "INCOMPLETE", (1, 0, 1, 0)),
    ],
)
def test_anything_but_a_pass_holds_a_failure_or_an_error(record, result, counts):
    root = suite(record)
    assert tuple(len(list(root.iter(tag))) for tag in ["testcase", "failure", "error", "skipped"]) == counts
    assert tuple(int(root.get(name)) for name in ["tests", "failures", "errors", "skipped"]) == counts
    assert properties(record)["adbgate.result"] == result


def test_a_failure_carries_its_evidence():
    failure = suite(records.failing()).find("testcase[@name='crashes']/failure")
    assert failure.get("type") == "crashed"
    assert failure.get("message").startswith("crash buffer has 1 crash")
    assert "expected: no crash since boot\nseen: 1 crash\nrepeat: adb -s " in failure.text
    assert "$ logcat -b crash -d  (exit 0, 12 ms)\n  200.5" in failure.text


def test_a_gap_with_no_line_is_explained():
    error = suite(records.passing(finished_at=None)).find("testcase[@name='run:verdict']/error")
    assert error.get("message") == "INCOMPLETE: the run did not finish"


def test_a_fake_says_so():
    record = records.passing(source="fake")
    assert properties(record)["adbgate.source"] == "fake"
    assert suite(record).get("name") == "sidebar (fake)"


def test_each_of_several_devices_has_its_own_cases():
    names = [case.get("name") for case in suite(records.passing(("a", "b"))).iter("testcase")]
    assert (names[0], names[5], len(set(names))) == ("boot[a]", "boot[b]", 10)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=()), min_size=1))
@example("]]></failure>\"'&\0\x1b\r\ud800\uffff")
def test_any_text_leaves_valid_xml(text):
    root = suite(records.saying(text))
    assert len(root.findall("testcase")) == len(Status)
    assert f"\nseen: {visible(text)}\n" in root.find("testcase/failure").text
