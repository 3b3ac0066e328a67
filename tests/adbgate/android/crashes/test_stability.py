"""Each source of incidents on its own: at the window's edge, hidden, and half readable."""

import pytest

from adbgate.android.crashes import dropbox, tombstones
from adbgate.android.crashes.stability import stability
from adbgate.model.errors import Garbled, Unobservable
from adbgate.model.record import Waiver
from adbgate.session.query import Answer

KILLING = "*** WATCHDOG KILLING SYSTEM PROCESS: Blocked"
LOOP = {"sys.init.updatable_crashing": "1", "sys.init.updatable_crashing_process_name": "demod"}
ROW = "-rw-rw-r-- 1 a b 4 1970-01-01 00:05:00.000000007 +0000 "
HEADER, ENTRY = "Drop box contents: 1 entries\n", "2026-01-02 03:04:05 a (text)\n"


def seen(probe, source):
    return [str(incident) for incident in stability(probe, [source])]


def waiving(bench, process):
    bench.session.waivers.add(
        [Waiver(id="w", from_option=False, reason="r", expires="9999-01-01", process=process)]
    )
    return bench.probe()


@pytest.mark.parametrize("sources", [[], ["anrs"]])
def test_no_source_is_not_a_clean_device(serve, sources):
    with pytest.raises(ValueError, match="not a list of sources"):
        stability(serve().probe(), sources)


@pytest.mark.parametrize(
    ("source", "line", "incidents"),
    [
        ("anr", "200.0 7 7 I am_anr: odd", ["an unnamed process: ANR, odd"]),
        ("anr", "199.9 7 7 I am_anr: odd", []),
        ("watchdog", "200.0 7 7 I watchdog: Blocked", ["system_server: Watchdog kill, Blocked"]),
        ("watchdog", f"200.0 7 7 W Watchdog: {KILLING}", ["system_server: Watchdog kill, Blocked"]),
        ("watchdog", f"199.9 7 7 W Watchdog: {KILLING}", []),
        ("watchdog", f"200.0 7 7 W Quoting: {KILLING}", []),
        ("watchdog", "200.0 7 7 W Watchdog: WAITED_HALF", []),
    ],
)
def test_one_log_line(serve, source, line, incidents):
    bench = serve({"commands": [{"matches": "^logcat", "stdout": line + "\n"}]}, since="200")
    assert seen(bench.probe(), source) == incidents


def test_a_kill_is_hidden_only_when_both_of_its_lines_are(serve):
    levels = {"log.tag.watchdog": "W", "log.tag.Watchdog": "E"}
    for name, level in levels.items():
        assert seen(serve({"properties": {name: level}}).probe(), "watchdog") == []
    with pytest.raises(Unobservable, match=r"log\.tag\.Watchdog=E hides it"):
        seen(serve({"properties": levels}).probe(), "watchdog")


def test_only_a_crashs_whole_tag_counts(serve):
    assert seen(serve({"dropbox_entries": [{"tag": "system_app_crash_stats"}]}).probe(), "dropbox") == []


def test_of_two_entries_in_one_second_only_the_later_is_in_the_window(serve):
    entries = [{"at": "199.5", "process": "old"}, {"at": "200.25", "process": "early"}, {"at": "200.75"}]
    bench = serve({"dropbox_entries": entries}, since="200.5")
    assert seen(bench.probe(), "dropbox") == ["com.android.sidebar: dropbox entry system_app_crash"]
    assert sum("--print" in command for command in bench.fake.commands) == 1


def test_system_servers_entries_are_its_own_whatever_they_say(serve):
    bench = serve({"dropbox_entries": [{"tag": "system_server_crash", "process": "demod", "at": "300"}] * 2})
    assert (
        seen(waiving(bench, "demod"), "dropbox") == ["system_server: dropbox entry system_server_crash"] * 2
    )


def test_entries_that_cannot_be_paired_with_names_stay_unwaived(serve):
    bench = serve({"dropbox_entries": [{"process": "demod", "at": "300"}] * 2})
    bench.add_fault(command="--print", kind="error", status=0, stdout="=" * 40 + "\nProcess: demod\n")
    assert len(seen(waiving(bench, "demod"), "dropbox")) == 2


def test_entries_past_the_limit_stay_unwaived(serve):
    entries = [{"process": "demod", "at": str(300 + n)} for n in range(101)]
    assert len(seen(waiving(serve({"dropbox_entries": entries}), "demod"), "dropbox")) == 1


def test_a_crash_loop_is_in_the_window_while_its_service_restarts(serve):
    probe = serve({"properties": LOOP | {"init.svc.demod": "restarting"}}, since="200").probe()
    assert seen(probe, "init") == ["demod: init reports a crash loop"]


def test_only_an_unwaived_init_service_that_restarts_is_in_doubt(serve):
    bench = serve({"properties": {"init.svc.demod": "restarting", "sidebar.state": "restarting"}})
    assert seen(waiving(bench, "demod"), "init") == []


def test_a_device_without_dumpsys_has_an_unseen_dropbox(answering):
    with pytest.raises(Unobservable, match="has no dumpsys"):
        seen(answering({"^dumpsys": ("", "dumpsys: not found\n", 127)}), "dropbox")


def test_a_refusal_on_stdout_is_a_refusal():
    assert dropbox.parse_dropbox(Answer(b"Permission Denial: no\n")) == '"Permission Denial: no"'


@pytest.mark.parametrize(
    "text",
    [
        HEADER.replace("\n", " x\n") + ENTRY,
        HEADER + ENTRY.replace("\n", " x\n"),
        HEADER + ENTRY.replace("-01-", "-13-"),
        HEADER + ENTRY + "    /a@1.txt x\n",
        HEADER + ENTRY + "stray\n",
    ],
)
def test_a_nearly_right_dropbox_is_garbled(text):
    with pytest.raises(Garbled):
        dropbox.parse_dropbox(Answer(text.encode()))


def test_an_entry_is_timed_by_its_file_or_else_by_the_end_of_its_second(answering):
    listed = f"{HEADER.replace('1', '2')}{ENTRY}    /a@5.txt\n\n1970-01-02 00:00:00 b (lost)\n"
    probe = answering({r"date \+%z": "+1030\n"})
    times = [dropbox.time_of(probe, entry) for entry in dropbox.parse_dropbox(Answer(listed.encode()))]
    assert times == [5_000_000, (86_400 - 37_800 + 1) * 10**9 - 1]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("total 0\n", 1),
        ("total 0 x\n", 0),
        (f"total 4\n{ROW}tombst", 0),
        (f"total 4\n{ROW.replace('-01 ', '-41 ')}tombstone_00\n", 0),
    ],
)
def test_a_nearly_right_listing_is_garbled(text, status):
    with pytest.raises(Garbled):
        tombstones.parse_tombstones(Answer(text.encode(), b"", status))


def test_only_tombstones_are_listed_each_to_the_nanosecond():
    listed = f"total 4\n{ROW}tombstone_00\n{ROW}tombstone_01.tmp\n{ROW}notes\n"
    assert tombstones.parse_tombstones(Answer(listed.encode())) == {"tombstone_00": 300 * 10**9 + 7}


def test_a_victim_is_named_only_by_a_whole_line():
    assert tombstones.parse_victim(Answer(b"pid: 1, name: a  >>> waived <<< and more\n")) == ""
