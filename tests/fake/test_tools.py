import re

import pytest

CRASHES = "logcat -b crash -d -v threadtime,epoch,nsec,printable '*:V'"


def test_getprop_follows_the_devices_state(serve):
    client = serve()
    client.device.properties["a.b"] = "c"
    assert client.out("getprop a.b; getprop unset; getprop unset other") == "c\n\nother\n"
    assert client.out("getprop").startswith("[a.b]: [c]\n[init.svc.logd]: [running]\n")


def test_pidof_exits_1_in_silence_when_nothing_matches(serve):
    client = serve()
    assert client.out("pidof system_server init") == "1 1423\n"
    assert client.shell("pidof system") == ("", "", 1)


def test_the_clocks_have_androids_shape(serve):
    client = serve()
    assert "\nbtime 100\n" in client.out("cat /proc/stat")
    assert re.fullmatch(r"\d{10}\.\d{9}\n", client.out("date +%s.%N"))


def test_the_service_list_counts_and_numbers_its_rows(serve):
    client = serve()
    header, *rows = client.out("service list").splitlines()
    assert (header, len(rows)) == ("Found 291 services:", 291)
    assert (rows[0], rows[9]) == ("0\tDockObserver: []", "9\tsidebar: [android.os.ISidebar]")
    assert (
        client.out("service check sidebar; service check x")
        == "Service sidebar: found\nService x: not found\n"
    )


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("", "all off work"),
        ("--user 0", "all off"),
        ("-e --user 10", "all work"),
        ("-d --user current", "off"),
        ("--user 99", ""),
    ],
)
def test_packages_are_listed_by_user_and_state(serve, options, names):
    packages = {"x.all": {}, "x.off": {"enabled": False}, "x.work": {"users": [10]}}
    listed = serve({"users": [0, 10], "packages": packages}).out(f"pm list packages {options} x.")
    assert listed.split() == [f"package:x.{name}" for name in names.split()]


def test_a_locked_user_fails_only_the_lists_that_include_it(serve):
    client = serve({"current_user": 10, "locked_users": [150]})
    assert client.out("am get-current-user") == "10\n"
    assert client.out("pm list packages --user 10").count("\n") == 222
    assert client.shell("pm list packages")[::2] == ("", 255)


def test_pm_fails_without_its_service(serve):
    answer = serve({"services": {"package": False}}).shell("pm list packages")
    assert answer == ("", "cmd: Can't find service: package\n", 20)


@pytest.mark.parametrize("line", ["pm list packages --user x", "logcat", "logcat -d -T 1", "cmd sidebar x"])
def test_arguments_that_are_not_modelled_fail(serve, line):
    assert serve().shell(line) == ("", f"fake device: not modelled: {line}\n", 99)


def test_logcat_prints_liblogs_lines(serve):
    logs = [
        {"at": "1790000050.123456789", "message": b"one\n\ttwo \\ \r \xc3\xa9 \xff\x1b\n"},
        {"at": "9.00000012", "message": "native", "tag": "libc", "priority": "F", "pid": 412},
        {"at": 5, "message": "elsewhere", "buffer": "main"},
    ]
    assert serve({"logs": logs}).out(CRASHES) == (
        "--------- beginning of crash\n"
        "         1790000050.123456789  4321  4321 E AndroidRuntime: one\n"
        "         1790000050.123456789  4321  4321 E AndroidRuntime: \ttwo \\\\ \\r é \\xFF\\x1B\n"
        "                  9.000000120   412   412 F libc    : native\n"
    )


def test_an_empty_buffer_has_no_divider(serve):
    assert serve().out(CRASHES) == ""


@pytest.mark.parametrize(
    ("properties", "kept"),
    [
        ({"log.tag.Other": "S"}, ["java", "native"]),
        ({"log.tag": "E"}, ["java", "native"]),
        ({"log.tag": "assert"}, ["native"]),
        ({"persist.log.tag": "Settings"}, []),
        ({"log.tag.libc": "S"}, ["java"]),
        ({"log.tag": "S", "persist.log.tag.AndroidRuntime": "V"}, ["java"]),
    ],
)
def test_logd_drops_what_log_tag_silences(serve, properties, kept):
    logs = [{"message": "java"}, {"message": "native", "tag": "libc", "priority": "F"}]
    client = serve({"properties": properties, "logs": logs})
    assert re.findall(r": (\w+)\n", client.out(CRASHES)) == kept


def test_logcat_fails_without_logd(serve):
    assert serve({"properties": {"init.svc.logd": "stopped"}}).shell(CRASHES)[::2] == ("", 1)


def test_a_path_below_a_regular_file_is_not_a_directory(serve):
    client = serve({"files": {"/data/a": {"content": "a"}}})
    assert client.out("stat -c %s /data/a/b 2>&1; true") == "stat: '/data/a/b': Not a directory\n"
