import pytest

from adbgate.android.refusals import reason_in, why_not_refused
from adbgate.session.query import Answer

SH = "/system/bin/sh: "
JAVA = "\nException occurred while executing 'put':\njava.lang.{}\n\tat com.android.A.b(Unknown Source:2)\n"


def answer(status, stderr="", stdout=""):
    return Answer(stdout.encode(), stderr.encode(), status)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("cat /data/a", answer(1, "cat: /data/a: Permission denied\n")),
        ("cat /data/a 2>&1", answer(1, stdout="cat: /data/a: Permission denied\n")),
        ("touch /system/a", answer(1, "touch: '/system/a': Read-only file system\n")),
        ("kill 1", answer(1, SH + "kill: 1: Operation not permitted\n")),
        ("./a", answer(126, SH + "./a: can't execute: Permission denied\n")),
        ("stop logd", answer(1, "Must be root\n")),
        ("setprop a b", answer(1, "Failed to set property 'a' to 'b'.\nSee dmesg for error reason.\n")),
        ("debuggerd -b 1", answer(1, "debuggerd: root is required\n")),
        ("settings put a", answer(255, JAVA.format("SecurityException: caller is missing permission A"))),
        ("device_config put a", answer(0, JAVA.format("SecurityException: Permission denial for flag"))),
        (
            "pm disable a",
            answer(255, JAVA.format("IllegalArgumentException: Cannot disable a protected one")),
        ),
        ("pm uninstall a", answer(1, stdout="Failure [DELETE_FAILED_DEVICE_POLICY_MANAGER]\n")),
        ("fusectl blow", answer(3, "fusectl: the bootloader is locked\n")),
    ],
)
def test_a_refusal(command, said):
    assert why_not_refused(command, said) == ""


@pytest.mark.parametrize(
    ("command", "said", "why"),
    [
        ("false", answer(1), "no reason"),
        ("grep denied a.log; false", answer(1, stdout="Permission denied\n"), "no reason"),
        ("settings delete a", answer(0, stdout="Deleted 0 rows\n"), "do not say so"),
        ("setprop a b", answer(0, "WARNING: linker: unused DT entry\n"), "do not say so"),
        ("su", answer(127, SH + "su: inaccessible or not found\n"), "did not run"),
        (
            "sx | cat /data/a",
            answer(1, SH + "sx: inaccessible or not found\nPermission denied"),
            "did not run",
        ),
        ("cmd a b", answer(20, "cmd: Can't find service: a\n"), "did not run"),
        (
            "pm a",
            answer(224, stdout="cmd: Failure calling service package: Broken pipe (32)\n"),
            "did not run",
        ),
        ("cat /dta/a", answer(1, "cat: /dta/a: No such file or directory\n"), "not there"),
        ("kill 99999", answer(1, SH + "kill: 99999: No such process\n"), "not there"),
        ("pm clear a", answer(255, JAVA.format("IllegalArgumentException: Unknown package: a")), "not there"),
        ("pm unistall a", answer(255, stdout="Unknown command: unistall\n"), "not understood"),
        ("ls -y", answer(1, "ls: Unknown option 'y' (see \"ls --help\")\n"), "not understood"),
        ("setprop a", answer(1, "usage: setprop NAME VALUE\n"), "not understood"),
        ("setprop a..b 1", answer(1, "'..' is not allowed in a property name\n"), "not understood"),
        ("fusectl", answer(99, "fake device: not modelled: fusectl\n"), "not understood"),
        ("fusectl", answer(134, "Permission denied\nAborted\n"), "signal 6"),
        ("fusectl | grep a", answer(1, "Segmentation fault \n"), "broke"),
        ("settings put a", answer(255, JAVA.format("NullPointerException")), "broke"),
        ("timeout 1 fusectl", answer(124, "Permission denied\n"), "timed out"),
        ("fusectl", answer(1, "\x00?!\n"), "garbled"),
        ("fusectl", Answer(b"", b"\xff\xfe no", 1), "garbled"),
    ],
)
def test_no_refusal(command, said, why):
    assert why in why_not_refused(command, said)
    assert why in why_not_refused(command, said, ".+")


@pytest.mark.parametrize(
    "words",
    ["chmod: bad mode 'zzz'", "sleep: Not a number 'abc'", "a: bad file /data/locked", "fusectl: not today"],
)
def test_other_words_count_only_when_the_suite_gives_them(words):
    assert "give them as `matches`" in why_not_refused("a", answer(1, words))
    assert why_not_refused("a", answer(1, words), "bad|Not a|not today") == ""


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("sleep locked", "sleep: Not a number 'locked'"),
        ("setenforce disabled", "setenforce: Invalid state: disabled"),
        ("log -p denied x", "log: bad -p 'denied'"),
        ("fusectl set off", "Argument 'state' must be enabled or disabled"),
        ("pm uninstall org.mistyped", "Failure [DELETE_FAILED_INTERNAL_ERROR]"),
    ],
)
def test_a_mistake_is_no_refusal_for_a_word_that_it_holds(command, words):
    assert "do not say so" in why_not_refused(command, answer(1, words))
    assert "no match" in why_not_refused(command, answer(1, words), "denied|locked")


def test_an_argument_hides_no_refusal():
    assert why_not_refused("grep denied /data/a", answer(2, "grep: /data/a: Permission denied")) == ""


def test_the_reason_is_without_the_stack_and_the_echo():
    said = answer(255, JAVA.format("SecurityException: no"), "Starting: Intent { cmp=a/.B }\n")
    assert reason_in("am start -n a/.B", said) == "java.lang.SecurityException: no"
