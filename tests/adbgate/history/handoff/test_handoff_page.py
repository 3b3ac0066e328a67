import shlex
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from adbgate.history.handoff.cover_page import render_page
from adbgate.history.handoff.members import Handoff
from adbgate.model.cause import Cause
from adbgate.model.record import Chain, RunOptions, Status
from support import records


def page(record, **more):
    return render_page(Handoff(record, **{"suite": ["sidebar"], **more}))


def section(record, title, **more):
    return page(record, **more).partition(f"## {title}\n")[2].partition("\n\n")[0]


def test_it_tells_the_failure_the_build_and_the_cause():
    record = records.failing()
    record.checks[2].diagnosis = ["a denial came just before"]
    assert "has 1 crash: com.android.sidebar, java.lang.NullPointerException" in section(
        record, "What failed"
    )
    assert f"{record.devices[0].fingerprint}` on `{records.SERIAL}`" in section(record, "Build and device")
    assert (
        section(record, "Likely cause") == "- Points at the build (crashed).\n- `a denial came just before`"
    )


def test_a_cause_comes_before_what_follows_from_it():
    record = records.failing()
    first = record.checks[0]
    first.status, first.cause, first.same_cause_as = Status.FAIL, Cause.MISMATCH, "crashes"
    assert section(record, "What failed").startswith("- **FAIL** `crash buffer")


def test_a_pass_and_an_incomplete_run_are_told_as_they_are():
    assert page(records.passing()).startswith("# Handoff: PASS\n")
    assert section(records.passing(), "What failed") == "- Nothing."
    assert section(records.skipping(), "What failed") == "- **SKIP** `com.android.sidebar not installed`"
    assert section(records.passing(finished_at=None), "What failed") == "- `the run did not finish`"


def test_only_what_is_proved_is_ruled_out():
    record = records.failing()
    said = section(record, "Already ruled out")
    assert all(words in said for words in ("A failed query", "A reboot", "pid = 1423"))
    assert "crash buffer" not in said
    record.commands[2].error = "timed out"
    record.devices[0].closing_boot_id = "another"
    record.checks[1].notes = ["a restart cannot be ruled out"]
    said = section(record, "Already ruled out")
    assert not any(words in said for words in ("A failed query", "A reboot", "pid = 1423"))


def test_on_a_fleet_it_speaks_of_the_device_that_failed():
    record = records.ending_in(Status.FAIL, Cause.MISSING, "not installed", names=("a", "b", "c"))
    assert section(record, "What failed").endswith("on `c` only")
    assert "adbgate verify sidebar --serial=c\n" in page(record)
    said = section(record, "Already ruled out")
    assert ("passed on 2 others" in said, "com.android.sidebar" in said) == (True, False)
    record.devices[2].fingerprint = "another build"
    assert "others" not in section(record, "Already ruled out")


def test_it_stays_one_page():
    names = tuple(f"device-{n}" for n in range(20))
    record, long = records.passing(names, chain=Chain(feature="f")), "long " * 500
    record.options = RunOptions(since="1", allow_restarts=1, waivers=["w"], allow_skip=True)
    for device in record.devices:
        device.fingerprint += device.name
    failed = records.check(status=Status.FAIL, cause=Cause.MISMATCH, message=long, expected=long, seen=long)
    record.checks += [
        replace(failed, id=f"c{n}", device=name, diagnosis=[f"{n}{long}"])
        for name in names
        for n in range(300)
    ]
    text = page(record, notes=[long] * 99, members={"recording.json": b"", "suite/a": b"", "build.log": b""})
    assert len(text.splitlines()) <= 60
    assert len(text) < 6000
    assert "and on 19 more of 20 devices" in text
    assert "and 296 more" in text


@pytest.mark.parametrize(
    "text", ["`` ```\n```\n# a <b> [c](d) *e*", "'; touch x #$(y)`z`", "\x1b[2J\u202e\r- a"]
)
def test_text_stays_text(text):
    def parsed(said):
        record = records.saying(said)
        record.source, record.options = "device", RunOptions(since=said)
        for check in record.checks:
            check.diagnosis = [said]
        return MarkdownIt().parse(page(record, suite=[f"suite/{said}"], notes=[said]))

    def outline(tokens):
        return [(token.type, [child.type for child in token.children or ()]) for token in tokens]

    assert outline(parsed(text)) == outline(parsed("plain"))
    (script,) = (token.content for token in parsed(text) if token.type == "fence")
    _, command = script.splitlines()
    shown = text if text.isprintable() else text.encode("unicode_escape").decode()
    assert shlex.split(command) == [
        "adbgate",
        "verify",
        f"suite/{shown}",
        f"--serial={shown}",
        f"--since={shown}",
    ]
