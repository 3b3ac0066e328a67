import pytest

from adbgate_fake import demo_profile

QUERIES = {
    "DEMO_BOOT_QUERY_FAIL": "getprop sys.boot_completed",
    "DEMO_SYSTEM_SERVER_QUERY_FAIL": "pidof system_server",
    "DEMO_BOOT_TIME_QUERY_FAIL": "cat /proc/stat",
    "DEMO_CRASH_QUERY_FAIL": "logcat -b crash -d",
    "DEMO_SERVICE_QUERY_FAIL": "service list",
    "DEMO_PACKAGE_QUERY_FAIL": "pm list packages --user 0",
}


@pytest.mark.parametrize("name", QUERIES)
def test_each_switch_fails_its_query_and_no_other(connect_to_fake, name):
    client = connect_to_fake(demo_profile(dict.fromkeys(QUERIES, "0") | {name: "1"}))
    asked = [*QUERIES.values(), "cat /proc/sys/kernel/random/boot_id"]
    assert [query for query in asked if client.shell(query)[2]] == [QUERIES[name]]


@pytest.mark.parametrize(
    ("name", "value", "query", "stdout", "status"),
    [
        ("DEMO_BOOT_COMPLETED", "0", "getprop sys.boot_completed", "0\n", 0),
        ("DEMO_SYSTEM_SERVER", "", "pidof system_server", "", 1),
        ("DEMO_SYSTEM_SERVER", "12 x", "pidof system_server", "12 x\n", 0),
        ("DEMO_BOOT_TIME", "soon", "cat /proc/stat", "btime soon\n", 0),
        ("DEMO_CRASH_LOG", "150 a\n 7.25 b\n12x c", "logcat -b crash -d", "150.0 a\n 7.25 b\n12x c\n", 0),
        ("DEMO_SERVICE_REGISTERED", "0", "service check sidebar", "Service sidebar: not found\n", 0),
        ("DEMO_APP_INSTALLED", "0", "pm list packages sidebar", "", 0),
    ],
)
def test_each_value_reaches_its_query(connect_to_fake, name, value, query, stdout, status):
    assert connect_to_fake(demo_profile({name: value})).shell(query) == (stdout, "", status)


def test_a_number_sets_the_boot_time():
    assert demo_profile({"DEMO_BOOT_TIME": "250"}).btime == 250
