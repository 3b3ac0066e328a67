import re

import pytest

CRASHES = "logcat -b crash -d -v threadtime,epoch,nsec,printable '*:V'"


def test_logcat_prints_liblogs_lines(connect_to_fake):
    logs = [
        {"at": "1790000050.123456789", "message": b"one\n\ttwo \\ \r \xc3\xa9 \xff\x1b\n"},
        {"at": "9.00000012", "message": "native", "tag": "libc", "priority": "F", "pid": 412},
        {"at": 5, "message": "elsewhere", "buffer": "main"},
    ]
    assert connect_to_fake({"logs": logs}).out(CRASHES) == (
        "--------- beginning of crash\n"
        "                  9.000000120   412   412 F libc    : native\n"
        "         1790000050.123456789  4321  4321 E AndroidRuntime: one\n"
        "         1790000050.123456789  4321  4321 E AndroidRuntime: \ttwo \\\\ \\r é \\xFF\\x1B\n"
    )


def test_an_empty_buffer_has_no_divider(connect_to_fake):
    assert connect_to_fake().out(CRASHES) == ""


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
def test_logd_drops_what_log_tag_silences(connect_to_fake, properties, kept):
    logs = [{"message": "java"}, {"message": "native", "tag": "libc", "priority": "F"}]
    client = connect_to_fake({"properties": properties, "logs": logs})
    assert re.findall(r": (\w+)\n", client.out(CRASHES)) == kept


def test_logcat_fails_without_logd(connect_to_fake):
    assert connect_to_fake({"properties": {"init.svc.logd": "stopped"}}).shell(CRASHES)[::2] == ("", 1)
