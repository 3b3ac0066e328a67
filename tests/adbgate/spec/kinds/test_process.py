import pytest
from pydantic import ValidationError

from adbgate.android.processes import process
from adbgate.model.errors import Unobservable
from adbgate.model.record import Status
from adbgate.spec.kinds.process import ProcessCheck
from support.fakes import BREAKAGES

PASS, FAIL, SKIP = Status.PASS, Status.FAIL, Status.SKIP
DEVICE = {
    "permissive_domains": ["lax"],
    "processes": {
        "bare": {"pid": 7, "user": "root", "label": ""},
        "lax": 8,
        "vendor_init": {"pid": 9, "argv0": "init", "comm": "init"},
        "kswapd0": {"pid": 10, "argv0": ""},
        "mediaplayerd": {"pid": 11, "argv0": "media.player"},
        "a_long_program_name": {"pid": 12, "argv0": "short"},
        "hwservicemanager": 13,
    },
}


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ({}, PASS, "running"),
        ({"absent": True}, FAIL, "running, but should be absent"),
        ({"name": "log"}, FAIL, "not running"),
        ({"name": "$(reboot)", "absent": True}, PASS, "not running, as expected"),
        ({"name": "log", "if_missing": "skip"}, SKIP, "not running"),
        ({"user": "system", "domain": "logd"}, PASS, "running as system in logd"),
        ({"user": 1000, "domain": "u:r:logd:s0"}, PASS, "running as 1000 in u:r:logd:s0"),
        ({"user": 0}, FAIL, 'has uid "1000", expected "0"'),
        ({"domain": "log"}, FAIL, 'has domain "logd", expected "log"'),
        (
            {"name": "bare", "domain": "x"},
            SKIP,
            "is running, but the device shows no SELinux domain for it; leave out 'domain' and 'enforcing'",
        ),
        ({"name": "bare", "domain": "x", "user": "logd"}, FAIL, 'has user "root", expected "logd"'),
        ({"name": "mediaplayerd", "domain": "mediaplayerd"}, PASS, "running in mediaplayerd"),
        ({"name": "media.player"}, PASS, "running"),
        ({"name": "mediaplayerd", "absent": True}, FAIL, "running, but should be absent"),
        ({"name": "kswapd0"}, PASS, "running"),
        ({"name": "kswapd"}, FAIL, "not running"),
        ({"name": "hwservicemanage"}, FAIL, "not running"),
        ({"name": "hwservicemanager2", "absent": True}, PASS, "not running, as expected"),
        ({"name": "init", "domain": "init"}, PASS, "running in init"),
        ({"name": "init", "domain": "vendor_init"}, FAIL, 'has domain "init", expected "vendor_init"'),
        ({"enforcing": True}, PASS, "running, with SELinux enforcing"),
        ({"name": "lax", "enforcing": True}, FAIL, "is running in lax, which is a permissive domain"),
    ],
)
def test_verdicts(serve, table, status, message):
    line = serve(DEVICE).check(ProcessCheck, **{"name": "logd"} | table)
    assert (line.status, line.message) == (status, message)


@pytest.mark.parametrize("name", ["a_long_program_name", "a_long_program_", "a_long_program_of_another"])
@pytest.mark.parametrize("absent", [True, False])
def test_a_name_that_the_kernel_has_cut_proves_nothing(serve, name, absent):
    line = serve(DEVICE).check(ProcessCheck, name=name, absent=absent)
    assert (line.status, 'may be pid 12, shown as "short"' in line.message) == (SKIP, True)


@pytest.mark.parametrize(
    ("name", "processes"),
    [
        ("init", {"stray": {"pid": 30, "argv0": "init"}}),
        ("logd", {"vendor_init": {"pid": 30, "argv0": "logd"}}),
        ("init", {"init": {"label": "u:r:vendor_init:s0"}}),
    ],
)
def test_only_inits_own_child_may_be_in_another_domain(serve, name, processes):
    line = serve({"processes": processes}).check(ProcessCheck, name=name, domain=name)
    assert (line.status, line.message.startswith("has domain")) == (FAIL, True)


@pytest.mark.parametrize(
    ("profile", "status", "why"),
    [
        ({"selinux": "Permissive"}, FAIL, "SELinux is permissive on the device"),
        ({"selinux": "Disabled"}, FAIL, "SELinux is disabled on the device"),
        ({"selinux_queries": "refused"}, SKIP, "may not ask the SELinux policy; use adb root"),
        ({"selinux_queries": "absent"}, SKIP, "has no SELinux policy"),
        ({"processes": {"logd": {"label": ""}}}, SKIP, "shows no SELinux domain"),
    ],
)
def test_enforcing_needs_proof(serve, profile, status, why):
    line = serve(profile).check(ProcessCheck, name="logd", enforcing=True)
    assert (line.status, why in line.message) == (status, True)


def test_the_call_says_whether_it_is_enforcing(serve):
    probe = serve(DEVICE).probe()
    assert [process(probe, name).enforcing for name in ("init", "lax", "gone")] == [True, False, None]
    assert process(serve({"selinux": "Permissive"}).probe(), "logd").enforcing is False


def test_every_pid_must_match(serve):
    bench = serve(DEVICE | {"commands": [{"run": "pidof logd", "stdout": "212 7\n"}]})
    assert bench.check(ProcessCheck, name="logd", user="system").status is FAIL
    with pytest.raises(Unobservable, match="logd runs as root, system"):
        _ = process(bench.probe(), "logd").user


def test_a_process_that_ends_between_the_queries_is_skip(serve):
    bench = serve({"commands": [{"run": "pidof logd", "stdout": "9999\n"}]})
    assert bench.check(ProcessCheck, name="logd", user="system").status is SKIP


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize(
    ("query", "table"),
    [
        ("^pidof", {"absent": True}),
        ("^ps", {"user": "system"}),
        ("^ps", {"name": "gone", "absent": True}),
        ("<&3", {"enforcing": True}),
    ],
)
def test_a_broken_query_fails(serve, how, query, table):
    bench = serve()
    bench.break_query(query, how)
    line = bench.check(ProcessCheck, **{"name": "logd"} | table)
    assert (line.status, line.cause) == (FAIL, BREAKAGES[how])


@pytest.mark.parametrize(
    "table",
    [{"name": "-x"}, {"name": "/system/bin/logd"}, {"absent": True, "user": 0}, {"domain": "u:r:logd"}],
)
def test_refusals(table):
    with pytest.raises(ValidationError):
        ProcessCheck.model_validate({"name": "logd"} | table)
