"""The records are synthetic, in the shapes that RuntimeInit and debuggerd write."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.crashes import buffer
from adbgate.android.crashes.buffer import CRASHES, Crash
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer
from support.short_answers import check_good_answer, why_garbled

S = 10**9
BANNER = " ".join(["***"] * 16)
FRAME = "#00 pc 0000000000004a10  /system/lib64/libpanel.so (draw+32) (BuildId: 0a1b)"


def log(at, pid, tag, *messages):
    return [f"{at:19}.000000000 {pid:5} {pid:5} F {tag:8}: {message}\n" for message in messages]


def parse(*parts):
    return CRASHES.read(Answer("".join(line for part in parts for line in part).encode()))


def headlines(*parts):
    return [crash.headline for crash in parse(*parts)]


def java(*messages, at=5, pid=40):
    return log(at, pid, "AndroidRuntime", *messages)


def announcement(pid=61, signal="6 (SIGABRT)", at=5):
    where = f"in tid 99 (RenderThread), pid {pid} (android.sidebar)"
    return log(at, pid, "libc", f"Fatal signal {signal}, code -1 (SI_QUEUE) {where}")


def dump(*reason, pid=61, signal="6 (SIGABRT)", at=6, parent=""):
    return log(
        *(at, pid + 500, "DEBUG", BANNER, "ABI: 'x86_64'", "Cmdline: com.android.sidebar"),
        f"pid: {pid}, {parent}tid: 99, name: RenderThread  >>> com.android.sidebar <<<",
        f"signal {signal}, code -1 (SI_QUEUE), fault addr --------",
        *(*reason, "backtrace:", f"      {FRAME}"),
    )


def test_a_java_crash_has_its_process_exception_and_top_frames():
    frames = [f"at a.B.c(B.java:{n})" for n in range(7)]
    head = java("FATAL EXCEPTION: main", "Process: app:remote, PID: 40", "a.Error: one", "and two")
    assert parse(head, java(*[f"\t{frame}" for frame in frames], "Caused by: b.Error", at=6)) == (
        Crash("java", "app:remote", 40, "a.Error: one", tuple(frames[:5]), 5 * S, 6 * S, 12),
    )


def test_the_frames_of_a_cause_are_not_passed_off_as_the_exceptions_own():
    lines = ["FATAL EXCEPTION: main", "PID: 40", "", "a.Error", "\tat a(A:1)", "Caused by: b", "\tat b(B:1)"]
    assert parse(java(*lines)) == (Crash("java", "", 40, "a.Error", ("at a(A:1)",), 5 * S, 5 * S, 7),)


@pytest.mark.parametrize("prefix", ["", "!@"])
def test_system_server_is_named_although_its_crash_has_no_process_line(prefix):
    lines = java(f"{prefix}*** FATAL EXCEPTION IN SYSTEM PROCESS: android.ui", "a.Error", "\tat a(A:1)")
    assert parse(lines) == (
        Crash("system_server", "system_server", 40, "a.Error", ("at a(A:1)",), 5 * S, 5 * S, 3),
    )


@pytest.mark.parametrize("parent", ["", "ppid: 1, "])
def test_a_native_crash_and_its_dump_are_one_crash_under_the_whole_name(parent):
    cause = "SIGABRT, Abort message: 'no panel'"
    assert parse(announcement(), dump("Abort message: 'no panel'", parent=parent)) == (
        Crash("native", "com.android.sidebar", 61, cause, (FRAME,), 5 * S, 6 * S, 9),
    )


def test_a_joined_crash_spans_its_records_even_if_the_clock_was_set_back():
    [crash] = parse(announcement(at=9), dump(at=3))
    assert (crash.first_ns, crash.last_ns) == (3 * S, 9 * S)


def test_libcs_reason_for_aborting_is_given_once_with_or_without_a_dump():
    abort = log(5, 61, "libc", "FORTIFY: bad mutex") + announcement()
    assert headlines(abort) == ["android.sidebar: SIGABRT, Abort message: 'FORTIFY: bad mutex'"]
    assert headlines(abort, dump("Abort message: 'FORTIFY: bad mutex'")) == [
        "com.android.sidebar: SIGABRT, Abort message: 'FORTIFY: bad mutex'"
    ]


def test_a_dump_that_is_still_being_written_does_not_show_its_banner_as_the_cause():
    assert headlines(announcement(), dump()[:4]) == ["com.android.sidebar: SIGABRT"]
    assert headlines(dump()[:4]) == ["com.android.sidebar: native crash"]


def test_the_frames_of_a_later_backtrace_are_left_out():
    [crash] = parse(dump(), log(6, 561, "DEBUG", "deallocated by thread 99:", "      #00 pc 01  /libc.so"))
    assert crash.frames == (FRAME,)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([announcement()], ["android.sidebar: SIGABRT"]),
        ([announcement(), announcement()], ["android.sidebar: SIGABRT"] * 2),
        ([dump(), dump()], ["com.android.sidebar: SIGABRT"] * 2),
        ([dump()[1:]], ["com.android.sidebar: SIGABRT"]),
        ([dump(signal="35 (<debuggerd signal>)")], ["com.android.sidebar: <debuggerd signal>"]),
        ([announcement(), dump(pid=62)], ["android.sidebar: SIGABRT", "com.android.sidebar: SIGABRT"]),
        (
            [announcement(signal="7 (SIGBUS)"), dump()],
            ["android.sidebar: SIGBUS", "com.android.sidebar: SIGABRT"],
        ),
        ([announcement(), announcement(62), dump(pid=62), dump()], ["com.android.sidebar: SIGABRT"] * 2),
        ([java("FATAL EXCEPTION: main")], ["pid 40: FATAL EXCEPTION: main"]),
        ([log(5, 7, "linker", "CANNOT LINK", "more")], ["pid 7: linker: CANNOT LINK"]),
        ([["5.0 odd\n", "6.0 odder\n"]], ["an unnamed process: odd", "an unnamed process: odder"]),
    ],
)
def test_parts_are_joined_only_where_they_belong_together(parts, expected):
    assert headlines(*parts) == expected


def test_interleaved_crashes_are_told_apart():
    one, two = (java("FATAL EXCEPTION: m", f"Process: p{n}, PID: {n}", f"E{n}", pid=n) for n in (1, 2))
    assert headlines(*zip(one, two, strict=True)) == ["p1: E1", "p2: E2"]


def test_a_huge_message_is_cut():
    assert parse(java("FATAL EXCEPTION: main", "E" * 4000))[0].cause == "E" * 497 + "..."


def test_a_buffer_with_too_many_crashes_is_a_failed_query(monkeypatch):
    monkeypatch.setattr(buffer, "CRASH_LIMIT", 2)
    assert len(parse(["5.0\n"] * 2)) == 2
    with pytest.raises(Garbled, match=r"^the buffer holds more than 2 crashes$"):
        parse(["5.0\n"] * 3)


LINES = [
    *java("FATAL EXCEPTION: m", "a.Error"),
    *announcement(),
    *dump(),
    *log(5, 61, "libc", "x"),
    "5.0 odd\n",
]


@given(st.lists(st.tuples(st.integers(0, 99), st.sampled_from(LINES)), min_size=1, max_size=30))
def test_no_record_and_no_time_is_lost_in_any_order(stamped):
    found = parse([f"{at}.{line.partition('.')[2]}" for at, line in stamped])
    assert sum(crash.records for crash in found) == len(stamped)
    assert min(crash.first_ns for crash in found) == min(stamped)[0] * S
    assert max(crash.last_ns for crash in found) == max(stamped)[0] * S


def test_a_second_announcement_is_not_taken_for_the_dump_of_the_first():
    failed_dump = announcement() + log(5, 61, "libc", "crash_dump helper failed to exec")
    assert headlines(failed_dump, failed_dump) == ["android.sidebar: SIGABRT"] * 2


def test_a_message_that_looks_like_a_header_does_not_rename_the_crash():
    quoted = "Process: other, PID: 1"
    assert headlines(java("FATAL EXCEPTION: main", "PID: 40", "a.Error", quoted)) == ["pid 40: a.Error"]
    assert parse(java("*** FATAL EXCEPTION IN SYSTEM PROCESS: main", quoted))[0].process == "system_server"
    assert headlines(dump("signal 7 (SIGBUS)")) == ["com.android.sidebar: SIGABRT"]


def test_what_a_dump_lacks_is_kept_from_the_announcement():
    nameless = [line.replace("com.android.sidebar", "") for line in dump()]
    assert headlines(log(5, 61, "libc", "why"), announcement(), nameless) == [
        "android.sidebar: SIGABRT, Abort message: 'why'"
    ]


def test_a_dump_is_not_joined_to_a_java_crash_of_the_same_process():
    assert [crash.kind for crash in parse(java("FATAL EXCEPTION: m", pid=61), dump()[:4])] == [
        "java",
        "native",
    ]


@pytest.mark.parametrize(("announced", "dumped"), [((1, 2), (3, 4)), ((3, 4), (1, 2))])
def test_a_joined_crash_spans_every_record_of_both_parts(announced, dumped):
    first = log(announced[0], 61, "libc", "why") + announcement(at=announced[1])
    [crash] = parse(first, dump(at=dumped[0]), log(dumped[1], 561, "DEBUG", "more"))
    assert (crash.first_ns, crash.last_ns) == (1 * S, 4 * S)


@pytest.mark.parametrize("tag", ["DEBUG", "crash_dump64"])
def test_a_vendors_lines_before_the_banner_belong_to_the_dump(tag):
    preamble = log(6, 561, tag, "Process name is sidebar, not key_process", "keyProcess: 0")
    [crash] = parse(announcement(), preamble, dump())
    assert (crash.headline, crash.records) == ("com.android.sidebar: SIGABRT", 10)


@pytest.mark.parametrize("earlier", [log(6, 562, "DEBUG", "odd"), log(6, 561, "DEBUG", f"  {FRAME}")])
def test_another_writers_line_or_the_end_of_a_dump_is_a_crash_of_its_own(earlier):
    assert len(parse(earlier, dump())) == 2


def test_a_shell_tool_is_named_by_its_stack_or_its_thread():
    stack = ["PID: 40", "java.lang.Error", "\tat com.android.commands.am.Am.main(Am.java:1)"]
    assert headlines(java("FATAL EXCEPTION: main", *stack)) == ["am: java.lang.Error"]
    thread = "FATAL EXCEPTION: UiAutomation"
    assert headlines(java(thread, "PID: 40", "java.lang.Error")) == ["uiautomator: java.lang.Error"]
    assert headlines(java(thread, "Process: app, PID: 40", "java.lang.Error")) == ["app: java.lang.Error"]


def test_an_empty_buffer_is_told_from_a_failed_read():
    check_good_answer(CRASHES, "--------- beginning of crash\n", ())
    assert why_garbled(CRASHES, "read failure\n") == 'expected a log record, got "read failure"'
