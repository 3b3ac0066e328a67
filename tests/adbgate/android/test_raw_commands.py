import pytest

from adbgate.android.raw_commands import complaints
from adbgate.model.errors import QueryFailed
from adbgate.session.query import Answer
from adbgate.spec.do import Do

MISSING = "/system/bin/sh: fanctl: inaccessible or not found\n"
NO_FAN = "Can't find service: fan\n"
TIMED_OUT = "state: idle\n\n*** SERVICE 'fan' DUMP TIMEOUT (10000ms) EXPIRED ***\n\n"

# As Android 14 printed them, with other names.
ON_STDERR = [
    ("fanctl status | tail -n 5", MISSING),
    ('echo "$(fanctl)"', MISSING),
    ("fanctl || echo fallback", MISSING),
    ("sh -c fanctl | cat", "sh: fanctl: inaccessible or not found\n"),
    ("./s.sh", "./s.sh[2]: fanctl: inaccessible or not found\n"),
    (". ./s.sh", "/system/bin/sh: ./s.sh[2]: fanctl: inaccessible or not found\n"),
    ("/vendor/fan | cat", "/system/bin/sh: /vendor/fan: can't execute: Permission denied\n"),
    ("./e | cat", "/system/bin/sh: ./e: not executable: 64-bit ELF file\n"),
    ("sh no.sh | cat", "sh: no.sh: No such file or directory\n"),
    (". /no.sh", "/system/bin/sh: .: /no.sh: No such file or directory\n"),
    ("if true | cat", "/system/bin/sh: syntax error: unmatched 'if'\n"),
    ("./e | cat", 'CANNOT LINK EXECUTABLE "./e": library "x.so" not found: needed by main executable\n'),
    ("echo a | xargs fanctl | cat", "xargs: exec fanctl: No such file or directory\n"),
    ("env ./e | cat", "env: exec ./e: Exec format error\n"),
    ("toybox fanctl | cat", 'toybox: Unknown command fanctl (see "toybox --help")\n'),
    ("dumpsys fan", NO_FAN),
    ("dumpsys fan", "Error with service 'fan' while dumping: FAILED_TRANSACTION\n"),
    ("settings get global x | cat", "cmd: Can't find service: settings\n"),
    ("service call fan 1 | cat", "service: Service fan does not exist\n"),
]
# Synthetic: other releases, su, and a service that dies.
ON_STDERR += [
    ("fanctl | cat", "/system/bin/sh: fanctl: not found\n"),
    ("su 0 fanctl | cat", "su: failed to exec fanctl: No such file or directory\n"),
    ("dumpsys fan", "Error dumping service info: (Broken pipe) fan\n"),
    ("dumpsys fan", "Failed to read while dumping service fan: I/O error\n"),
]


def said(command, stdout="", stderr=""):
    return [one.line for one in complaints(command, Answer(stdout.encode(), stderr.encode()))]


@pytest.mark.parametrize(("command", "line"), ON_STDERR)
def test_a_complaint_is_found_on_the_stream_that_it_is_sent_to(command, line):
    assert said(command, "fine\n", f"warning\n{line}") == [line.strip()]
    assert said(f"{command} 2>&1", f"fine\n{line}") == [line.strip()]
    assert said(command, line) == []


@pytest.mark.parametrize(
    ("command", "stdout"),
    [
        ("dumpsys fan", TIMED_OUT),
        ("dumpsys -t 1 fan | tail", TIMED_OUT),
        ("dumpsys", TIMED_OUT),
        ("cmd fan status", "No shell command implementation.\n"),
        ("pm list packages | cat", "cmd: Failure calling service package: Broken pipe (32)\n"),
        ("service call fan 1", 'Result: Parcel(Error: 0xffffffffffffffe0 "Broken pipe")\n'),
        ("printf 'fan is '; fanctl 2>&1", f"fan is {MISSING}"),
        ("cat /log 2>&1\nfanctl 2>&1 | cat", MISSING),
    ],
)
def test_a_complaint_is_found_among_the_output(command, stdout):
    assert said(command, stdout)


@pytest.mark.parametrize(
    ("command", "stdout", "stderr"),
    [
        ("cat /data/boot.log 2>&1", MISSING + NO_FAN + TIMED_OUT, ""),
        ("grep -e 'fanctl|x' /data/boot.log 2>&1 | tail -n 5", MISSING, ""),
        ("logcat -d -v raw 2>&1", MISSING + NO_FAN, ""),
        ("dumpsys dropbox --print 2>&1", MISSING + NO_FAN + TIMED_OUT, ""),
        ("showlog 2>&1", f"01-02 03:04:05.678  12  12 W sh      : {MISSING}", ""),
        ("service check fan 2>&1", "Service fan: not found\n", ""),
        ("ls /x; cd /x", "", "ls: /x: No such file or directory\nsh: cd: /x: No such file or directory\n"),
        ("flash a", "", "flash: a: No such file or directory\nflash: b: not found\n"),
        ("echo > /system/x", "", "/system/bin/sh: can't create /system/x: Read-only file system\n"),
    ],
)
def test_a_quoted_complaint_or_a_programs_own_error_is_an_answer(command, stdout, stderr):
    assert said(command, stdout, stderr) == []


@pytest.mark.parametrize("exit_codes", [(0,), (0, 1), (0, 127), range(256)])
@pytest.mark.parametrize("command", ["fanctl | tail -n 5", "timeout 5 fanctl 2>&1 | cat", "dumpsys fan"])
def test_a_call_fails_whatever_statuses_it_allows(serve, command, exit_codes):
    with pytest.raises(QueryFailed, match=r"did not run in full: .*fan"):
        serve().device().shell(command, exit_codes=exit_codes)


def test_a_test_may_judge_for_itself_or_silence_a_program_that_may_be_missing(serve):
    device = serve().device()
    assert device.shell("fanctl | cat", exit_codes=None).stderr == MISSING
    assert device.shell("fanctl", exit_codes=[127]).stderr == MISSING
    assert device.shell("fanctl 2>/dev/null || echo old").stdout == "old\n"


def test_an_action_that_never_ran_fails(serve):
    bench = serve()
    bench.open()
    result = bench.check(Do, run="fanctl start | cat")
    assert (result.status, result.cause) == ("FAIL", "query_failed")
