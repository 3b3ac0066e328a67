import pytest

from adbgate.android.packages import Package
from adbgate.android.processes import Process
from adbgate.android.services import Service


def test_a_list_of_words_reaches_the_shell_quoted(serve):
    assert serve().device().shell(["echo", "a  b; $(id) 'c'"]).stdout == "a  b; $(id) 'c'\n"


@pytest.mark.parametrize("exit_codes", [None, [7]])
def test_a_status_that_is_allowed_is_an_answer(serve, exit_codes):
    assert serve().device().shell("exit 7", exit_codes=exit_codes).exit_code == 7


@pytest.mark.parametrize(
    ("method", "argument"),
    [
        *[("shell", command) for command in ("", " ", [], "a\0b", "é" * 30_001)],
        *[("getprop", name) for name in ("", "-Z", "a b")],
        *[("process", name) for name in ("", "-s")],
    ],
    ids=lambda value: repr(value)[:12],
)
def test_a_senseless_question_is_never_sent(serve, method, argument):
    bench = serve()
    with pytest.raises(ValueError, match=r"not a|^a command may"):
        getattr(bench.device(), method)(argument)
    assert bench.fake.commands == []


def test_each_question_gets_a_fresh_answer(serve):
    bench = serve()
    device = bench.device()
    assert device.getprop("a.b") == ""
    bench.fake.properties["a.b"] = "two\nlines"
    assert device.getprop("a.b") == "two\nlines"
    assert bench.fake.commands.count("getprop a.b") == 2


def test_processes_and_services_are_present_or_absent(serve):
    device = serve().device()
    assert device.process("logd") == Process("logd", (212,), device.probe)
    assert device.process("log") == Process("log", (), device.probe)
    assert (device.process("logd").running, device.process("log").running) == (True, False)
    assert device.service("sidebar") == Service("sidebar", True, "android.os.ISidebar")
    assert device.service("side") == Service("side", False, "")


def test_a_package_is_looked_up_for_one_user(serve):
    device = serve({"users": [0, 10], "current_user": 10, "packages": {"app": {"users": [10]}}}).device()
    assert device.package("app") == Package("app", 10, True, True, device.probe)
    assert device.package("app", user=0) == Package("app", 0, False, False, device.probe)


def test_crashes_are_those_of_the_window(serve):
    logs = [{"at": at, "pid": pid, "message": "x"} for pid, at in ((1, "199.999999999"), (2, "200"))]
    assert [crash.pid for crash in serve({"logs": logs}, since="200").device().crashes()] == [2]
