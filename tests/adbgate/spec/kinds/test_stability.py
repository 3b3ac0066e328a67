"""[[stability]]"""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adbgate.android.crashes import dropbox, tombstones
from adbgate.android.crashes.stability import stability
from adbgate.model.errors import Garbled
from adbgate.model.record import Status, Waiver
from adbgate.session.query import Answer
from adbgate.spec.kinds.stability import StabilityCheck
from support.fakes import BREAKAGES

ANR = {"buffer": "events", "tag": "am_anr", "priority": "I", "message": "[0,43,demod,9,Input (a, b)]"}
KILL = [
    {"buffer": "events", "tag": "watchdog", "priority": "I", "message": "Blocked"},
    {"buffer": "system", "tag": "Watchdog", "message": "*** WATCHDOG KILLING SYSTEM PROCESS: Blocked"},
]
LOOP = {"sys.init.updatable_crashing": "1", "sys.init.updatable_crashing_process_name": "demod"}
INCIDENTS = [
    ({"logs": [ANR]}, "demod: ANR, Input (a, b)"),
    ({"logs": KILL}, "system_server: Watchdog kill, Blocked"),
    ({"tombstones": {"tombstone_00": {"at": "300"}}}, "/system/bin/demod: new tombstone_00"),
    ({"tombstones": {"tombstone_00": {"readable": False}}}, "an unnamed process: new tombstone_00"),
    ({"dropbox_entries": [{"process": "demod"}]}, "demod: dropbox entry system_app_crash"),
    (
        {"dropbox_entries": [{"process": "demod", "tag": "SYSTEM_TOMBSTONE"}]},
        "demod: dropbox entry SYSTEM_TOMBSTONE",
    ),
    ({"properties": LOOP}, "demod: init reports a crash loop"),
]


@pytest.mark.parametrize(
    ("name", "how", "status"),
    [
        ("adbd", "exited with status 1", Status.PASS),
        ("adbd", "received signal 6", Status.FAIL),
        ("demod", "exited with status 1", Status.FAIL),
    ],
)
def test_taking_root_again_and_again_is_no_crash_loop(serve, name, how, status):
    exits = {"buffer": "kernel", "tag": "init", "message": f"Service '{name}' (pid 7) {how}", "repeat": 5}
    flag = LOOP | {"sys.init.updatable_crashing_process_name": "adbd"}
    assert serve({"logs": [exits], "properties": flag}).check(StabilityCheck).status is status


@pytest.mark.parametrize(("profile", "said"), INCIDENTS)
def test_each_source_fails_unless_its_process_is_waived(serve, profile, said):
    bench = serve(profile)
    line = bench.check(StabilityCheck)
    assert (line.status, line.message) == (Status.FAIL, f"has 1 incident since boot (btime 100): {said}")
    bench.session.waivers.add(
        Waiver(id=name, from_option=False, reason="r", expires="9999-01-01", process=name)
        for name in ("demod", "system_server")
    )
    assert bench.check(StabilityCheck).status is (Status.PASS if "demod" in said else Status.FAIL)


@pytest.mark.parametrize("offset", [-480, 0, 330])
@pytest.mark.parametrize(("since", "start"), [(None, 90_000), ("95000", 95_000)])
def test_stored_entries_count_from_the_windows_start_in_any_zone(serve, offset, since, start):
    times = [str(start - 1), str(start)]
    profile = {
        "btime": 90_000,
        "utc_offset_minutes": offset,
        "tombstones": {f"tombstone_0{n}": {"at": at} for n, at in enumerate(times)},
        "dropbox_entries": [{"at": at, "lost": lost} for at in times for lost in (False, True)]
        + [{"tag": "system_server_pre_watchdog"}, {"tag": "SYSTEM_BOOT"}],
    }
    assert [(i.process, i.time_ns // 10**9) for i in stability(serve(profile, since=since).probe())] == [
        ("/system/bin/demod", start),
        ("com.android.sidebar", start),
        ("", start),
    ]


@pytest.mark.parametrize(
    ("profile", "why"),
    [
        ({"tombstones_listable": False}, "tombstones (/data/tombstones/: Permission denied; use adb root)"),
        ({"services": {"dropbox": False}}, 'dropbox ("Can\'t find service: dropbox")'),
        (
            {"properties": {"log.tag.am_anr": "W"}},
            "anr (log.tag.am_anr=W hides them;"
            """ run `adb shell setprop log.tag.am_anr '""'`, and then use since = "run")""",
        ),
        (
            {"properties": {"init.svc.a": "restarting"}},
            "init (a is restarting, but init reports no crash loop; waive that process if this is usual)",
        ),
        (
            {"properties": LOOP},
            "init (demod was in a crash loop, and init does not say when;"
            " waive that process if this is usual)",
        ),
    ],
)
def test_an_unreadable_source_is_skip_unless_left_out_or_another_fails(serve, profile, why):
    bench = serve(profile, since="200")
    line = bench.check(StabilityCheck)
    assert (line.status, line.message) == (Status.SKIP, f"cannot see {why}, which 'sources' can leave out")
    assert bench.check(StabilityCheck, sources=["watchdog"]).message == "clean since 200"
    line = serve(profile | {"logs": KILL}, since="200").check(StabilityCheck)
    assert (line.status, line.details[1]) == (Status.FAIL, f"cannot see {why}, which 'sources' can leave out")


def test_a_window_that_has_not_begun_is_skip(serve):
    assert serve(since="99999999999").check(StabilityCheck).status is Status.SKIP


@pytest.mark.parametrize("command", ["logcat", "ls -ll", "dumpsys dropbox"])
@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, command, how, cause):
    bench = serve()
    bench.break_query(command, how)
    line = bench.check(StabilityCheck)
    assert (line.status, line.cause) == (Status.FAIL, cause)


@pytest.mark.parametrize(
    "text", [b"", b"Drop box contents: 1 entries\n\n", b"Drop box contents: 0 entries\n*** DUMP TIMEOUT\n"]
)
def test_a_partial_dump_is_garbled(text):
    with pytest.raises(Garbled):
        dropbox.parse_dropbox(Answer(text))


@pytest.mark.parametrize("sources", [[], ["anrs"]])
def test_refusals(sources):
    with pytest.raises(ValidationError):
        StabilityCheck.model_validate({"sources": sources})


@pytest.mark.parametrize(
    ("parse", "good"),
    [
        (
            dropbox.parse_dropbox,
            b"Drop box contents: 1 entries\n2026-01-02 03:04:05 a (text)\n    /a@1.txt\n",
        ),
        (dropbox.parse_contents, b"=" * 40 + b"\nProcess: a\n"),
        (dropbox.parse_utc_offset, b"-0330\n"),
        (tombstones.parse_tombstones, b"total 4\n-rw-rw-r-- 1 a b 4 2026-01-02 03:04:05.000000001 +0100 t\n"),
        (tombstones.parse_victim, b"pid: 1, tid: 1, name: a  >>> a <<<\n"),
    ],
)
@given(at=st.integers(0, 80), cut=st.integers(0, 4), junk=st.binary(max_size=4) | st.just(b"99"))
def test_a_damaged_answer_raises_nothing_but_garbled(parse, good, at, cut, junk):
    kind = type(parse(Answer(good)))
    with suppress(Garbled):
        assert isinstance(parse(Answer(good[:at] + junk + good[at + cut :])), kind)


def test_incidents_are_recorded_without_times_or_slots(serve):
    anr = {**ANR, "message": "[0,43,demod,9,Waited 5003ms]"}
    stones = {"tombstone_00": {"at": "300"}, "tombstone_07": {"at": "301"}}
    line = serve({"logs": [anr], "tombstones": stones}).check(StabilityCheck)
    assert line.crashes == ["/system/bin/demod: tombstone", "demod: ANR, Waited N"]


BOOT = 1_790_000_000


@pytest.mark.parametrize(
    ("crashed", "filed", "status"),
    [
        (BOOT - 20, BOOT + 20, Status.PASS),
        (BOOT + 19, BOOT + 20, Status.FAIL),
        (BOOT - 20, BOOT + 4000, Status.FAIL),
        (9, BOOT + 20, Status.FAIL),
    ],
    ids=["at the last shutdown", "in this boot", "again, much later", "before the clock was set"],
)
def test_a_filed_tombstone_is_dated_by_its_crash(serve, crashed, filed, status):
    profile = {
        "btime": BOOT,
        "tombstones": {"tombstone_00": {"process": "hal", "at": str(crashed)}},
        "dropbox_entries": [{"tag": "SYSTEM_TOMBSTONE", "process": "hal", "at": str(filed)}],
    }
    assert serve(profile).check(StabilityCheck, sources=["dropbox"]).status is status


def test_an_emptied_protobuf_file_is_no_new_tombstone():
    rows = [(4, "01", "tombstone_00"), (0, "09", "tombstone_00.pb"), (0, "09", "tombstone_01.pb")]
    listed = "".join(
        f"-rw-rw---- 1 a b {size} 1970-01-01 00:00:{s}.000000000 +0000 {n}\n" for size, s, n in rows
    )
    assert tombstones.parse_tombstones(Answer(b"total 4\n" + listed.encode())) == {"tombstone_00": 10**9}


@pytest.mark.parametrize(
    ("android", "status"), [(13, Status.SKIP), (14, Status.SKIP), ("14 QPR3", Status.PASS)]
)
def test_the_shell_lists_tombstones_from_14_qpr3(serve, android, status):
    assert serve({"android": android}).check(StabilityCheck).status is status


def test_the_result_lists_the_times_that_it_mentions(serve):
    result = serve({"tombstones": {"tombstone_00": {"at": "300"}}}).check(StabilityCheck)
    assert [(time.of, float(time.epoch)) for time in result.times] == [("boot", 100), ("event", 300)]
