"""Which texts say what was seen of a fault."""

from dataclasses import replace

import pytest

from adbgate.model.faults import Fault, each_listed, fault_in

STATUS = fault_in("gave exit status 1, expected exit status 0", "exit status 1", "exit status 0")
VERSION = fault_in('has version name "1.5", expected "2"', '"1.5"', '"2"')
PRESENT = fault_in("registered, but should be absent", "registered", "not registered")
UNQUOTED = fault_in("not logged since boot", "none", "a matching line")
ANR = Fault("com.example:remote: ANR, timed out", ("com.example:remote", "ANR, timed out"))
LINE = Fault('has 1 line: "FATAL in panel"', ("FATAL in panel",), r"\bFATAL\b")
NEGATIVE = fault_in("returned -1, expected 0", "-1", "0")


@pytest.mark.parametrize(
    ("fault", "covering", "not_covering"),
    [
        (STATUS, ["status 1", " 1", STATUS.message, "exit 9` gave exit status 1"], ["exit 9"]),
        (
            STATUS,
            [],
            ["", " ", "gave", "gave exit", "exit status", "status 0", "expected", "tatus 1", "command"],
        ),
        (VERSION, ["1.5", 'name "1.5"'], ['name "1', "5", "version name", '", expected "2"', '"']),
        (PRESENT, ["registered", PRESENT.message], ["should be absent", "not registered"]),
        (UNQUOTED, ["not logged", "none"], ["a matching line"]),
        (ANR, ["com.example:remote", "ANR"], ["com.example", "com", "time"]),
        (LINE, ["in panel", "FATAL in panel"], ["FATAL", "has 1 line"]),
        (Fault(r"'a\nERROR b'", (r"'a\nERROR b'",)), ["ERROR b"], ["RROR b"]),
        (fault_in("a_file:dir at 12:30", "a_file:dir at 12:30"), ["a_file", "12:30"], ["12", "30"]),
        (NEGATIVE, ["-1"], ["1"]),
        (Fault("system_server: ANR"), [], ["ANR"]),
    ],
)
def test_a_text_must_be_whole_words_of_what_was_seen(fault, covering, not_covering):
    fault = replace(fault, subject="command `exit 9`")
    assert [text for text in covering + not_covering if fault.holds(text)] == covering


def test_what_was_seen_may_also_stand_in_the_subject_but_the_text_must_say_more():
    fault = replace(fault_in("enabled, expected disabled", "enabled", "disabled"), subject="flag a.enabled")
    assert [fault.holds(text) for text in ("enabled", "enabled, expected disabled")] == [False, True]


@pytest.mark.parametrize(
    ("message", "quoted", "text", "covered"),
    [
        ("off: ['fan a', 'pump a']", [], "fan", [True, False]),
        ("off: ['fan a', 'pump a']", [], "off: ['fan a'", [True, False]),
        ("off: ['fan a', 'pump a']", [], "['fan a', 'pump a']", [True, True]),
        ("off: ['fan a', 'pump a']", [], "a", [True, True]),
        ("off: ['fan a', 'pump a']", [], "off", [True, True]),
        ("off: fan a and pump a", ["fan a", "pump a"], "off: fan a", [True, False]),
        ("it's off, and isn't 'on'", [], "off", [True]),
    ],
)
def test_a_text_that_quotes_one_entry_of_a_list_covers_no_other(message, quoted, text, covered):
    faults = each_listed(Fault(message, (message,)), message, quoted)
    assert [fault.holds(text) for fault in faults] == covered
