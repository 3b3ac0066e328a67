import pytest

from adbgate_fake import LogRecord, Process
from support.fakes import BREAKAGES

COUNT = "sys.system_server.start_count"
OLD_CRASH = {"at": "150", "message": "FATAL EXCEPTION: main\nProcess: app, PID: 4321\nOldError"}
AMBIGUOUS = {"a.note": "x]\n[z]: [y"}


def closing_lines(bench, change):
    bench.open()
    change(bench.fake)
    bench.monitored.close()
    return [(c.status, c.cause, f"{c.subject} {c.message}", c.expected, c.seen) for c in bench.run_faults()]


@pytest.mark.parametrize(
    "profile",
    [
        {"logs": [OLD_CRASH]},
        {"properties": {COUNT: "3"}},
        {"properties": {"log.tag": "S"}},
        {"processes": {"system_server": False}},
    ],
)
def test_what_was_wrong_at_the_start_is_not_new(serve, profile):
    assert closing_lines(serve(profile), lambda fake: None) == []


@pytest.mark.parametrize("properties", [{}, AMBIGUOUS], ids=["listed", "asked by name"])
@pytest.mark.parametrize(("was", "now"), [("1", "2"), ("2", "1"), ("1", ""), ("", "2")])
def test_any_change_of_the_start_count_fails_whatever_is_allowed(serve, properties, was, now):
    bench = serve({"properties": {COUNT: was, **properties}}, allow_restarts=9)
    expected, seen = f"{COUNT} still {was or 'unset'}", now or "unset"
    assert closing_lines(bench, lambda fake: fake.properties.update({COUNT: now})) == [
        ("FAIL", "crashed", "system_server restarted during the run", expected, seen)
    ]
    assert bench.run_faults()[0].repeat == f"adb -s fake-0 shell 'getprop {COUNT}'"


def test_a_first_start_is_no_restart(serve):
    bench = serve({"properties": {COUNT: False}})
    assert closing_lines(bench, lambda fake: fake.properties.update({COUNT: "1"})) == []


@pytest.mark.parametrize(("now", "seen"), [({}, "not running"), ({"system_server": Process(pid=7)}, "pid 7")])
def test_a_death_fails_before_the_count_shows_it(serve, now, seen):
    assert closing_lines(serve(), lambda fake: setattr(fake, "processes", now)) == [
        ("FAIL", "crashed", "system_server died during the run", "still pid 1423", seen)
    ]


def test_a_fork_that_has_gone_is_no_death(serve):
    bench = serve({"commands": [{"run": "pidof system_server", "stdout": "9000 1423\n"}]})
    assert closing_lines(bench, lambda fake: fake.profile.commands.clear()) == []


@pytest.mark.parametrize("at", ["now", "5", "150"], ids=["later", "clock set back", "identical"])
def test_a_new_crash_fails_whatever_its_time(serve, at):
    bench = serve({"logs": [OLD_CRASH]}, since="200")
    line = "crash buffer has 1 crash during the run: app: OldError"
    assert closing_lines(bench, lambda fake: fake.log(LogRecord.model_validate(OLD_CRASH | {"at": at}))) == [
        ("FAIL", "crashed", line, "no record during the run", "1 crash")
    ]


@pytest.mark.parametrize("properties", [{}, AMBIGUOUS], ids=["listed", "asked by name"])
def test_logs_silenced_during_the_run_prove_nothing(serve, properties):
    bench = serve({"properties": properties})
    assert closing_lines(bench, lambda fake: fake.properties.update({"log.tag": "S"})) == [
        ("SKIP", "unobservable", "crash buffer cannot show crashes: log.tag=S hides them", "", "")
    ]


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("command", ["getprop", "pidof", "logcat", "boot_id"])
def test_a_broken_closing_query_fails(serve, command, how):
    bench = serve()
    [(status, cause, line, _, _)] = closing_lines(bench, lambda fake: bench.break_query(command, how))
    assert (status, cause) == ("FAIL", BREAKAGES[how])
    assert line.startswith("closing look query failed: ")
    assert command in bench.run_faults()[0].repeat


def test_a_query_that_failed_at_the_start_is_not_sent_again_and_still_fails(serve):
    bench = serve({"faults": [{"command": "^logcat -b crash", "kind": "error", "times": 1}]})
    assert [line[:2] for line in closing_lines(bench, lambda fake: None)] == [("FAIL", "query_failed")]
    assert sum(command.startswith("logcat -b crash") for command in bench.fake.commands) == 1
