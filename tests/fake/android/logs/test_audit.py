import re

import pytest

from adbgate_fake import Denial
from adbgate_fake.timeline import Timeline

DENIAL = Denial("sidebard", "proc_uptime", "file", "read", comm="sidebard", detail='name="uptime"', pid=611)
AUDITED = {"audit": "denials"}


@pytest.fixture(autouse=True)
def still_clock(monkeypatch):
    """Stop the fakes' time, which a test moves through the list that this gives."""
    now = [1_790_000_000 * 10**9]
    monkeypatch.setattr("adbgate_fake.device.Timeline", lambda clock, lock: Timeline(lambda: now[0], lock))
    return now


def records(client, buffer="events"):
    found = re.findall(r"type=(\d+) audit\(0\.0:(\d+)\)", client.out(f"logcat -d -b {buffer}"))
    return [(int(kind), int(serial)) for kind, serial in found]


def burst(client, count=60):
    """Return how many records of a burst of denials get through."""
    before = len(records(client))
    for _ in range(count):
        client.device.audit.deny(DENIAL)
    return len(records(client)) - before


def test_a_denial_is_logged_in_events_and_under_its_program_in_main(connect_to_fake):
    client = connect_to_fake()
    client.device.audit.deny(DENIAL)
    start = "type=1400 audit(0.0:1): avc:  denied  { read } for  "
    end = (
        'name="uptime" scontext=u:r:sidebard:s0 tcontext=u:object_r:proc_uptime:s0 tclass=file permissive=0\n'
    )
    assert client.out("logcat -d -b events").endswith(f'611 I auditd  : {start}comm="sidebard" {end}')
    assert client.out("logcat -d -b main").endswith(f"611 W sidebard: {start}{end}")


def test_a_burst_gets_nine_records_through_and_the_next_serial_jumps(connect_to_fake, still_clock):
    client = connect_to_fake()
    assert burst(client) == 9
    still_clock[0] += 2 * 10**9
    assert burst(client) == 5
    assert [serial for _, serial in records(client)] == [*range(1, 10), *range(61, 66)]
    kernel = client.out("logcat -d -b kernel")
    assert re.findall(r"audit_lost=(\d+) audit_rate_limit=5", kernel) == ["1", "52"]
    assert kernel.count("E audit   : rate limit exceeded") == 2


def test_a_user_build_keeps_no_kernel_buffer_unless_it_asks(connect_to_fake):
    for asked, kept in (({}, False), ({"ro.logd.kernel": "true"}, True)):
        client = connect_to_fake({"properties": {"ro.debuggable": "0", **asked}})
        burst(client)
        assert ("audit_lost" in client.out("logcat -d -b kernel")) == kept


def test_a_system_call_adds_three_records_that_count_against_the_limit(connect_to_fake):
    client = connect_to_fake({"audit": "syscalls"})
    burst(client, 3)
    event = [1400, 1300, 1327, 1320]
    assert [kind for kind, _ in records(client)] == [1305, *event[1:], *event, 1400, 1300]
    assert records(client, "main") == records(client)


def test_the_boot_has_no_limit_until_it_completes(connect_to_fake):
    client = connect_to_fake({"properties": {"sys.boot_completed": ""}})
    assert burst(client) == 60
    client.device.properties["sys.boot_completed"] = "1"
    assert burst(client) == 9


def test_root_lifts_the_limit_until_the_next_boot(connect_to_fake):
    client = connect_to_fake()
    assert client.shell("auditctl -r 0")[2] == 127
    client.device.root = True
    client.out("auditctl -r 0")
    assert burst(client) == 60
    client.device.reboot()
    assert burst(client) == 9


@pytest.mark.parametrize(("android", "status", "logged"), [("14 QPR1", 1, 9), ("14 QPR2", 0, 60)])
def test_the_stored_rate_counts_from_14_qpr2(connect_to_fake, android, status, logged):
    client = connect_to_fake({"android": android})
    assert client.shell("setprop persist.logd.audit.rate 0")[2] == status
    assert burst(client) == logged
    client.device.properties["persist.logd.audit.rate"] = "0"
    client.device.reboot()
    assert burst(client) == logged


def test_an_empty_stored_rate_brings_back_the_stock_limit(connect_to_fake):
    client = connect_to_fake({"properties": {"persist.logd.audit.rate": "0"}})
    client.out("setprop persist.logd.audit.rate ''")
    assert burst(client) == 9


def test_a_permissive_domain_is_logged_once(connect_to_fake):
    client = connect_to_fake({"permissive_domains": ["sidebard"]})
    assert burst(client) == 1
    assert "permissive=1" in client.out("logcat -d -b main")


@pytest.mark.parametrize(
    ("profile", "root", "count"), [(AUDITED, False, 1), (AUDITED, True, 0), ({}, False, 0)]
)
def test_only_the_shell_of_an_audited_device_causes_denials(connect_to_fake, profile, root, count):
    client = connect_to_fake(profile)
    client.device.root = root
    client.device.audit.deny_shell("service", "hal_light_default", "binder", "call")
    client.device.audit.deny_find("vold", "vold_service")
    assert len(records(client)) == len(client.device.audit.shell_denials) == count
    assert client.out("logcat -d -b events").count("avc:") == 2 * count


@pytest.mark.parametrize(("android", "buffer"), [("13", "main"), ("14", "kernel")])
def test_a_find_denial_has_no_serial_and_no_limit(connect_to_fake, android, buffer):
    client = connect_to_fake({**AUDITED, "android": android})
    for _ in range(20):
        client.device.audit.deny_find("vold", "vold_service")
    assert not records(client)
    assert client.out(f"logcat -d -b {buffer}").count("E SELinux : avc:  denied  { find }") == 20


def test_a_refused_setprop_is_a_denial_with_a_serial(connect_to_fake):
    client = connect_to_fake(AUDITED)
    assert client.shell("setprop persist.sidebar.y 1")[2] == 1
    assert records(client) == [(1107, 1)]
