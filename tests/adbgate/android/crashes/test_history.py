import pytest

from adbgate.model.record import Status, Waiver
from adbgate.monitors.crashes import crash_buffer_clean
from adbgate_fake import LogRecord
from adbgate_fake.android.crashes.dropbox import DropboxEntry
from support.log_records import WITH_STATISTICS, WITHOUT_STATISTICS, line

BOTH = pytest.mark.parametrize("release", [WITH_STATISTICS, WITHOUT_STATISTICS], ids=["counted", "uncounted"])
CRASH = LogRecord(message=b"FATAL EXCEPTION: main\nProcess: app, PID: 4321\nSyntheticError")
EVENT = line("[4321,0,app,1,SyntheticError,a message,A.java,1]", buffer="events", tag="am_crash")
ENTRY = {"tag": "system_app_crash", "process": "app", "at": "500"}
LOSSES = {"clear": lambda fake: fake.logd.clear(["crash"]), "restart": lambda fake: fake.restart_logd()}


def closing_lines(bench, change, *, follow=False):
    monitored = bench.open()
    if follow:
        monitored.follow_log()
        monitored.wait_for_log()
    change(bench.fake)
    monitored.close()
    return [f"{check.status} {check.message}" for check in bench.run_faults()]


@BOTH
@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
@pytest.mark.parametrize(
    ("since", "status"), [(None, Status.SKIP), ("200", Status.SKIP), ("now", Status.PASS)]
)
def test_a_crash_that_is_gone_does_not_look_clean(serve, release, lose, since, status):
    bench = serve(release, since=since)
    bench.fake.log(CRASH)
    lose(bench.fake)
    check = bench.judge(crash_buffer_clean)
    assert (check.status, "--since=now" in check.message) == (status, status is Status.SKIP)


@BOTH
def test_clearing_an_empty_buffer_hides_nothing(serve, release):
    bench = serve(release)
    bench.fake.logd.clear(["crash"])
    check = bench.judge(crash_buffer_clean)
    assert (check.status, check.notes) == (Status.PASS, [])


def test_a_native_crash_while_logging_was_off_is_counted_all_the_same(serve):
    bench = serve({"properties": {"log.tag": "S"}})
    bench.fake.log(line("Fatal signal 6 (SIGABRT)", buffer="crash", tag="libc", priority="F"))
    del bench.fake.properties["log.tag"]
    assert bench.judge(crash_buffer_clean).status is Status.SKIP


@pytest.mark.parametrize(
    ("profile", "said"),
    [
        ({"dropbox_entries": [ENTRY]}, "app: known from the dropbox entry system_app_crash"),
        ({"logs": [EVENT.model_dump()]}, "app: SyntheticError, known from an am_crash event"),
    ],
)
def test_a_crash_that_only_another_source_knows_fails(serve, profile, said):
    check = serve(profile).judge(crash_buffer_clean)
    assert (check.status, check.message) == (Status.FAIL, f"has 1 crash since boot (btime 100): {said}")


@pytest.mark.parametrize(
    ("profile", "since"),
    [
        ({"dropbox_entries": [ENTRY | {"at": "50"}]}, None),
        ({"dropbox_entries": [ENTRY | {"tag": "system_app_anr"}]}, None),
        ({"dropbox_entries": [ENTRY], "logs": [CRASH.model_dump() | {"at": "498"}]}, "499"),
    ],
    ids=["an earlier boot", "no crash", "filed just after --since"],
)
def test_other_entries_spoil_nothing(serve, profile, since):
    assert serve(profile, since=since).judge(crash_buffer_clean).status is Status.PASS


@pytest.mark.parametrize(("filed", "status"), [("system", Status.PASS), ("vendor", Status.FAIL)])
def test_a_waived_crash_hides_no_namesake_in_another_folder(serve, filed, status):
    message = b"FATAL EXCEPTION: main\nProcess: /system/bin/a, PID: 4321\nSyntheticError"
    logs = [LogRecord(message=message).model_dump() | {"at": "498"}]
    bench = serve({"logs": logs, "dropbox_entries": [ENTRY | {"process": f"/{filed}/bin/a"}]})
    bench.session.waivers.add(
        [Waiver(id="w", from_option=False, reason="r", expires="9999-01-01", process="/system/bin/a")]
    )
    assert bench.judge(crash_buffer_clean).status is status


@pytest.mark.parametrize(("times", "status"), [(1, Status.FAIL), (2, Status.SKIP)])
def test_a_dump_that_logd_cut_short_is_not_clean(serve, times, status):
    bench = serve()
    bench.fake.log(CRASH)
    bench.add_fault(command="^logcat -b crash -d", kind="error", status=0, stdout="", stderr="", times=times)
    assert bench.judge(crash_buffer_clean).status is status


def test_what_cannot_be_ruled_out_is_noted(serve):
    profile = WITHOUT_STATISTICS | {
        "logs": [CRASH.model_dump() | {"at": "150"}],
        "services": {"dropbox": False},
    }
    check = serve(profile | {"processes": {"logd": False}}, since="200").judge(crash_buffer_clean)
    assert check.status is Status.PASS
    assert [note.endswith("cannot be ruled out") for note in check.notes] == [True] * 3


@BOTH
@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
def test_a_crash_that_comes_and_goes_during_the_run_is_no_pass(serve, release, lose):
    [said] = closing_lines(serve(release), lambda fake: (fake.log(CRASH), lose(fake)))
    assert said.startswith("SKIP cannot show crashes: ")


def test_the_stream_names_a_crash_that_was_cleared(serve):
    said = closing_lines(serve(), lambda fake: (fake.log(CRASH), LOSSES["clear"](fake)), follow=True)
    assert said == ["FAIL has 1 crash during the run: app: SyntheticError"]


@BOTH
@pytest.mark.parametrize("follow", [False, True])
def test_clearing_an_old_crash_during_the_run_loses_no_new_one(serve, release, follow):
    bench = serve(release | {"logs": [CRASH.model_dump()]})
    assert closing_lines(bench, LOSSES["clear"], follow=follow) == []


def test_a_new_dropbox_entry_fails_the_closing_look(serve):
    def file(fake):
        fake.dropbox_entries.append(DropboxEntry.model_validate(ENTRY))

    [said] = closing_lines(serve({"dropbox_entries": [ENTRY | {"at": "50"}]}), file)
    assert said.startswith("FAIL has 1 crash during the run: app: known from the dropbox")
