import pytest

from adbgate.model.cause import Cause
from adbgate.model.errors import QueryFailed
from adbgate.model.finding import failed, passed, skipped
from adbgate.monitors.restarts import system_server_stable
from support.fakes import BREAKAGES

COUNT, ELAPSED = "sys.system_server.start_count", "sys.system_server.start_elapsed"


@pytest.fixture
def judge(serve):
    def run(count, elapsed="50250", **options):
        bench = serve({"properties": {COUNT: count, ELAPSED: elapsed}}, **options)
        return system_server_stable(bench.probe(shared=True))

    return run


def test_a_missing_process_fails(serve):
    assert system_server_stable(serve({"processes": {"system_server": False}}).probe()) == failed(
        "not running", expected="a process id", seen="none", cause=Cause.MISSING
    )


def test_several_pids_pass(serve):
    bench = serve({"commands": [{"run": "pidof system_server", "stdout": "7 8\n"}]})
    assert system_server_stable(bench.probe()) == passed("pid = 7 8")


@pytest.mark.parametrize(("count", "allowed", "times"), [(2, 0, "1 time"), (3, 1, "2 times")])
def test_a_restart_too_many_fails_and_names_the_number_needed(judge, count, allowed, times):
    assert judge(str(count), allow_restarts=allowed) == failed(
        f"restarted {times} in this boot (if that was on purpose, pass --allow-restarts={count - 1})",
        expected=f"{COUNT} at most {allowed + 1}",
        seen=str(count),
        cause=Cause.CRASHED,
        command=f"getprop {COUNT}",
    )
    assert judge(str(count), allow_restarts=count - 1) == passed("pid = 1423")


def test_a_restart_counts_from_the_very_start_of_the_window(judge):
    assert judge("2", since="150.25").cause is Cause.CRASHED
    assert judge("2", since="150.250000001") == passed("pid = 1423")


def test_the_time_of_a_restart_is_not_needed_for_the_whole_boot(judge):
    assert judge("2", "", since="100").cause is Cause.CRASHED


def test_a_window_in_the_future_does_not_excuse_a_restart(judge):
    finding = judge("2", since="99999999999")
    assert finding.status == "SKIP"
    assert finding.message.startswith("pid = 1423, but its restarts cannot be placed: --since 99999999999 ")


def test_without_a_count_restarts_cannot_be_seen(judge):
    message = f"pid = 1423, but restarts cannot be seen: {COUNT} is not set"
    assert judge("") == skipped(message, command=f"getprop {COUNT}")


@pytest.mark.parametrize(
    ("name", "value"), [*[(COUNT, v) for v in ("0", "-1", "1x", "\u0661")], (ELAPSED, ""), (ELAPSED, "1.5")]
)
def test_an_unreadable_number_is_a_failed_query(judge, name, value):
    with pytest.raises(QueryFailed, match=f'{name} is "{value}", not a (whole )?number') as raised:
        judge(value) if name == COUNT else judge("2", value, since="200")
    assert raised.value.command == f"getprop {name}"


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("command", ["/proc/stat", "date"])
def test_a_restart_is_not_excused_by_a_clock_that_cannot_be_read(serve, command, how):
    bench = serve({"properties": {COUNT: "2"}}, since="200")
    bench.break_query(command, how)
    assert bench.judge(system_server_stable).cause is BREAKAGES[how]
