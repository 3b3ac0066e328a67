"""A crash of one of adbgate's tools is a SKIP of its check, and never hides another crash."""

import pytest

from adbgate.model.record import Status, Waiver
from adbgate.monitors.crashes import crash_buffer_clean
from adbgate.spec.kinds.command import CommandCheck
from adbgate.spec.kinds.service import ServiceCheck
from adbgate.spec.kinds.stability import StabilityCheck
from adbgate.spec.kinds.ui import UiCheck

STACK = [
    "java.lang.IllegalStateException: already registered!",
    *["\tat android.os.Parcel.read(P.java:1)"] * 9,
]
TOOL_FRAME = "\tat com.android.commands.uiautomator.Launcher.main(Launcher.java:1)"
DUMP = {"pid": 7788, "message": "\n".join(["FATAL EXCEPTION: main", "PID: 7788", *STACK, TOOL_FRAME])}
APP = {
    "pid": 900,
    "message": "\n".join(["FATAL EXCEPTION: main", "Process: org.example, PID: 900", *STACK, TOOL_FRAME]),
}


def segfault(program, pid=70):
    text = f"Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR) in tid {pid} ({program}), pid {pid} ({program})"
    return {"pid": pid, "priority": "F", "tag": "libc", "message": text}


def dying(serve, program, *logs, **profile):
    bench = serve(
        {
            "commands": [{"matches": f"^{program} ", "status": 137}],
            "faults": [{"command": f"^{program} ", "kind": "crash", "logs": list(logs)}],
            **profile,
        }
    )
    bench.open()
    return bench


def closing_lines(bench):
    bench.monitored.close()
    return [(line.status, line.message) for line in bench.run_faults() if line.subject != "suite"]


@pytest.mark.parametrize("within", [{}, {"within": 0.01}])
def test_a_dump_that_crashes_skips_its_check_alone(serve, within):
    bench = dying(serve, "uiautomator", DUMP)
    line = bench.check(UiCheck, id="title", **within)
    assert (line.status, "already registered" in line.message) == (Status.SKIP, True)
    assert closing_lines(bench) == []


def test_so_does_a_native_tool(serve):
    bench = dying(serve, "service", segfault("service"))
    line = bench.check(ServiceCheck, name="sidebar")
    assert (line.status, line.message) == (
        Status.SKIP,
        "cannot be seen: adbgate's own tool crashed, service: SIGSEGV",
    )
    assert closing_lines(bench) == []


@pytest.mark.parametrize(("other", "named"), [(APP, "org.example"), (segfault("service", 71), "service")])
def test_one_death_excuses_one_crash_of_that_tool(serve, other, named):
    bench = dying(serve, "service", other, segfault("service"))
    bench.check(ServiceCheck, name="sidebar")
    [(status, message)] = closing_lines(bench)
    assert (status, message.split(": ")[:2]) == (Status.FAIL, ["has 1 crash during the run", named])


@pytest.mark.parametrize("logs", [[APP], [segfault("service") | {"at": "now-60"}]])
def test_a_death_with_no_crash_of_its_own_is_a_failed_query(serve, logs):
    assert dying(serve, "service", *logs).check(ServiceCheck, name="sidebar").status is Status.FAIL


def test_a_command_of_the_suite_is_under_test(serve):
    bench = dying(serve, "service", segfault("service"))
    assert bench.check(CommandCheck, run="service list").status is Status.FAIL
    assert [status for status, _ in closing_lines(bench)] == [Status.FAIL]


def test_what_its_crash_files_is_no_incident(serve):
    entry = {"tag": "system_server_crash", "process": "system_server", "stack": [TOOL_FRAME]}
    bench = dying(serve, "uiautomator", DUMP, dropbox_entries=[entry])
    assert bench.check(StabilityCheck).status is Status.SKIP
    bench.check(UiCheck, id="title")
    assert bench.check(StabilityCheck).status is Status.PASS


def test_an_earlier_dumps_crash_is_skip_until_it_is_waived(serve):
    bench = serve({"logs": [DUMP]})
    assert bench.judge(crash_buffer_clean).status is Status.SKIP
    waiver = Waiver(id="w", from_option=False, reason="r", expires="9999-01-01", process="uiautomator")
    bench.session.waivers.add([waiver])
    assert bench.judge(crash_buffer_clean).status is Status.PASS


def test_an_app_that_crashes_in_the_tools_code_is_still_the_app(serve):
    line = serve({"logs": [DUMP, APP]}).judge(crash_buffer_clean)
    assert (line.status, line.crashes[0].partition(":")[0], len(line.crashes)) == (
        Status.FAIL,
        "org.example",
        1,
    )
