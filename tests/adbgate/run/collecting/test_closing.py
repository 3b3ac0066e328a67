import time
from pathlib import Path

import pytest

from adbgate.model.record import Status
from adbgate.run.collecting import bugreport, closing, due, window_log
from adbgate.spec.kinds.denials import DenialsCheck
from adbgate.spec.kinds.log import LogCheck
from adbgate.spec.kinds.process import ProcessCheck
from adbgate.spec.kinds.property import PropertyCheck
from adbgate.spec.kinds.stability import StabilityCheck
from adbgate_fake import LogRecord

WRONG = (PropertyCheck, {"name": "ro.build.type", "equals": "eng"})
APP = "com.android.sidebar"
ANR = {"buffer": "events", "tag": "am_anr", "priority": "I", "message": f"[0,4321,{APP},1,input]"}
DUMP = "^logcat .*-B -d$"


def said(message, **more):
    return {"buffer": "main", "tag": "Busy", "pid": 7, "message": message, **more}


def abort(pid, name):
    message = f"Fatal signal 6 (SIGABRT), code -1 (SI_QUEUE) in tid {pid} ({name}), pid {pid} ({name})"
    return {"pid": pid, "tag": "libc", "message": message}


class Outcome:
    """Runs a table on an opened device, lets `then` happen, closes the device and collects."""

    def __init__(self, bench, kind, table, then=lambda: None, wanted="never"):
        monitored, events = bench.open(), []
        self.line = bench.check(kind, **table)
        then()
        monitored.end_run()
        due.after_the_closing_look(monitored, wanted, events.append)
        monitored.close_log()
        self.record = bench.record()
        self.left_out = [why for event in events for why in event.left_out]
        self.excerpt = [
            text.split(": ", 1)[1] for event in events if "check" in event.check_ids for text in event.excerpt
        ]
        self.files = {}
        for file in (file for event in events for file in event.files):
            self.files[file.kind] = Path(file.path).read_bytes().decode(errors="replace")
            file.discard()


def test_the_excerpt_has_the_lines_of_a_missing_process_around_its_crash(serve):
    logs = [said(f"step {n}", pid=50, tag="other") for n in range(40)]
    logs += [said("noise", repeat=500), abort(50, "paneld"), said("paneld died"), said("noise")]
    tombstones = {"tombstone_00": {"process": "/bin/unrelated"}, "tombstone_01": {"process": "/bin/paneld"}}
    for record in logs[:41]:
        record["at"] = "now-5"
    outcome = Outcome(serve({"logs": logs, "tombstones": tombstones}), ProcessCheck, {"name": "paneld"})
    assert outcome.excerpt[:30] == [f"step {n}" for n in range(10, 40)]
    assert [text[:11] for text in outcome.excerpt[30:]] == ["Fatal signa", "paneld died"]
    assert ">>> /bin/paneld <<<" in outcome.files["tombstone"]
    assert outcome.left_out == []


def test_with_no_process_the_excerpt_is_of_the_moment_of_the_failure(serve):
    bench = serve({"logs": [said("long ago", at="now-90", repeat=99), said("just before", at="now-30")]})
    later = LogRecord.model_validate(said("later", repeat=99, at=f"{time.time() + 60:.0f}"))
    outcome = Outcome(bench, *WRONG, then=lambda: bench.fake.log(later))
    assert outcome.excerpt == ["long ago"] * 29 + ["just before"] + ["later"] * 10


def test_the_excerpt_of_a_denial_is_its_record(serve):
    denial = "avc: denied { read } for scontext=u:r:system_server:s0 tcontext=u:object_r:proc:s0 tclass=file"
    bench = serve({"logs": [said(denial), said("noise", repeat=99)]})
    assert Outcome(bench, DenialsCheck, {"domains": ["system_server"]}).excerpt == [denial]


def test_past_the_limit_the_lines_nearest_to_the_failure_are_kept(serve, monkeypatch):
    monkeypatch.setattr(window_log, "TEXT_LIMIT", 2**20)
    logs = [said("first", at="now-9"), said("x" * 99, repeat=20_000, at="now-8"), said("cause", at="now-7")]
    logs += [said("boom", at="now-6"), said("y" * 99, repeat=20_000, at="now-5"), said("last")]
    outcome = Outcome(serve({"logs": logs}), LogCheck, {"matches": "boom", "absent": True})
    text = outcome.files["log"]
    assert 0.9 * 2**20 < len(text) <= 2**20
    assert [word in text for word in ("first", "cause", "boom", "last")] == [False, True, True, False]
    marks = [int(line.split()[1]) for line in text.splitlines() if line.endswith("records left out")]
    assert (len(marks), sum(marks) + text.count("\n") - 2) == (2, 40_004)
    assert "larger than the limit of 1 MiB" in outcome.left_out[0]


def test_the_log_starts_at_since_and_device_text_stays_text(serve):
    logs = [said("old", at="1790000100"), said("new \x1b[2J", at="1790000300")]
    outcome = Outcome(serve({"btime": 1790000000, "logs": logs}, since="1790000200"), *WRONG)
    assert outcome.files["log"].split() == ["1790000300", "7", "E", "Busy:", "new", "\\x1b[2J"]


def test_a_streamed_log_outlives_a_reboot(serve):
    bench = serve({"logs": [said("boom")]})

    def reboot():
        bench.monitored.disruptions.reboot(bench.probe(), 10)
        bench.fake.log(LogRecord.model_validate(said("second boot")))

    bench.monitored.follow_log()
    outcome = Outcome(bench, LogCheck, {"matches": "boom", "absent": True}, reboot)
    lines = [line.rpartition(": ")[2] for line in outcome.files["log"].splitlines()]
    assert (lines[:2], lines[-1]) == (["boom", "--------- the device rebooted"], "second boot")


def test_a_device_that_is_gone_leaves_what_its_stream_brought(serve):
    bench = serve({"logs": [said("boom")]})
    table = {"matches": "boom", "absent": True}
    outcome = Outcome(bench, LogCheck, table, lambda: bench.add_fault(command="", kind="offline"), "always")
    assert "boom" in outcome.files["log"]
    assert outcome.left_out == [
        "part of the log: its end may be missing: the device did not answer at the end of the run",
        "the bugreport: the device did not answer at the end of the run",
    ]


@pytest.mark.parametrize("denied", [None, "read"])
def test_an_anr_has_its_trace_or_else_its_dropbox_entry(serve, denied):
    profile = {
        "btime": 1790000000,
        "utc_offset_minutes": 60,
        "logs": [ANR | {"at": "1790000100"}],
        "dropbox_entries": [{"tag": "system_app_anr", "at": "1790000105", "stack": ["from dropbox"]}],
        "files": {
            "/data/anr/anr_2026-09-21-15-15-00-001": {"content": f"Cmd line: other\nCmd line: {APP}\n"},
            "/data/anr/anr_2026-09-21-15-15-02-001": {"content": f"Cmd line: {APP}\nstuck\n"}
            | ({"denied": denied} if denied else {}),
            "/data/anr/anr_2026-99-21-15-15-02-001": {},
        },
    }
    outcome = Outcome(serve(profile), StabilityCheck, {"sources": ["anr"]})
    if denied:
        assert "from dropbox" in outcome.files["dropbox"]
        assert [why.startswith("the ANR trace of") and "denied" in why for why in outcome.left_out] == [True]
    else:
        assert (outcome.files.keys(), outcome.left_out) == ({"anr", "log"}, [])
        assert "stuck" in outcome.files["anr"]


@pytest.mark.parametrize("pattern", [DUMP, "^bugreportz", "^cat .*zip"])
@pytest.mark.parametrize(
    "fault",
    [{"kind": kind} for kind in ("error", "drop", "hang", "offline", "reboot", "endless")]
    + [{"kind": "error", "status": 0, "stdout": "\x00?!\n" * 20}],
    ids=lambda fault: fault["kind"],
)
@pytest.mark.exhaustive
def test_a_fault_while_collecting_is_only_a_reason(serve, monkeypatch, pattern, fault):
    if fault["kind"] == "hang":
        monkeypatch.setattr(closing if pattern == DUMP else bugreport, "LONGEST", 0.3)
    monkeypatch.setattr(bugreport, "LARGEST", 2**20)
    monkeypatch.setattr(window_log, "DUMP_LIMIT", 2**20)
    bench = serve({"logs": [said("hello")], "faults": [{"command": pattern, **fault}]})
    outcome = Outcome(bench, *WRONG, wanted="always")
    # A log that breaks off is kept as far as it came.
    what = ("the log: ", "part of the log: its end did not come") if pattern == DUMP else "the bugreport: "
    assert pattern == DUMP or "bugreport" not in outcome.files
    assert any(why.startswith(what) and "Error(" not in why for why in outcome.left_out)
    assert [command for command in outcome.record.commands if command.error] == []
    assert [check for check in outcome.record.checks if check.status is Status.FAIL] == []


@pytest.mark.parametrize(
    ("stdout", "why"),
    [
        ("FAIL:Could not create zip file\n", 'bugreportz says "Could not create zip file"'),
        ("OK:/system/framework/services.jar\n", "expected the path of a zip"),
    ],
)
def test_bugreportz_can_fail_with_status_0(serve, stdout, why):
    bench = serve({"logs": [said("hello")], "commands": [{"run": "bugreportz", "stdout": stdout}]})
    [reason] = Outcome(bench, *WRONG, wanted="on-failure").left_out
    assert reason.startswith(f"the bugreport: {why}")
    assert not any(text.startswith("rm") for text in bench.fake.commands)
