"""[[denials]]"""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adbgate.android.denials import Denial, _merge
from adbgate.android.logs.text import LogRecord
from adbgate.model.errors import Unobservable
from adbgate.model.record import Status, Waiver
from adbgate.spec.kinds.denials import DenialsCheck
from support.fakes import BREAKAGES, device_on


def avc(source="demod", **record):
    message = (
        'type=1400 audit(0.0:31): avc:  denied  { read open } for  name="x" ino=7 '
        f"scontext=u:r:{source}:s0:c1,c2 tcontext=u:object_r:demo_file:s0 tclass=file permissive=0"
    )
    return {"message": message, "buffer": "main", "tag": source, "priority": "W", **record}


@pytest.mark.parametrize("scope", [{"domains": ["demod"]}, {"domains": ["a"], "types": ["demo_file"]}])
def test_copies_in_two_buffers_are_one_denial(serve, scope):
    logs = [avc(), avc(buffer="events", tag="auditd", priority="I")] * 2
    line = serve({"logs": logs}).check(DenialsCheck, **scope)
    assert (line.status, line.message) == (
        Status.FAIL,
        '1 since boot (btime 100): demod was denied { read open } on demo_file:file "x" (2 times)',
    )


@pytest.mark.parametrize(
    "record",
    [avc("shell"), avc("su"), avc(at="150"), avc(message=avc()["message"].replace("denied", "granted"))],
)
def test_own_earlier_and_granted_records_do_not_count(serve, record):
    line = serve({"logs": [record]}, since="200").check(DenialsCheck, types=["demo_file"])
    assert (line.status, line.message) == (Status.PASS, "none since 200")


def test_the_call_names_a_service_and_keeps_to_its_scope(serve):
    message = (
        "avc:  denied  { add } for pid=7 uid=1000 name=sidebar scontext=u:r:system_server:s0 "
        "tcontext=u:object_r:default_android_service:s0 tclass=service_manager permissive=1"
    )
    probe = serve({"logs": [avc(message=message, tag="SELinux")]}).probe()
    assert device_on(probe).denials() == [
        Denial("system_server", "default_android_service", "service_manager", ("add",), "sidebar", True)
    ]
    assert device_on(probe).denials(["system"]) == []
    for domains in ("demod", ["shell"], ["u:r:demod:s0"]):
        with pytest.raises(ValueError, match=r"bare SELinux|own queries"):
            device_on(probe).denials(domains)


def test_a_waiver_covers_only_its_permission(serve):
    bench = serve({"logs": [avc()]})
    for permission, left in (("read", [("open",)]), ("open", [])):
        rule = f"demod demo_file:file {permission}"
        bench.session.waivers.add(
            [Waiver(id=rule, from_option=False, reason="r", expires="9999-01-01", denials=[rule])]
        )
        assert [denial.permissions for denial in bench.device().denials()] == left


@pytest.mark.parametrize(
    ("profile", "since", "why"),
    [
        ({"properties": {"log.tag": "S"}, "logs": [avc()]}, None, "log.tag=S hides them"),
        ({"properties": {"ro.logd.auditd": "false"}}, None, "logd does not record"),
        ({"logs": [avc(message="avc: denied { read } for sconte")]}, None, "is incomplete"),
        ({}, "99999999999", "is ahead of the device's clock"),
    ],
)
def test_what_may_be_hidden_is_skip(serve, profile, since, why):
    bench = serve(profile, since=since)
    assert bench.check(DenialsCheck, domains=["demod"]).status is Status.SKIP
    with pytest.raises(Unobservable, match=why):
        bench.device().denials()


POLICY = {"selinux_domains": ["demod"], "selinux_types": ["demo_file"]}


@pytest.mark.parametrize(
    ("changes", "scope", "status", "why"),
    [
        ({}, {"domains": ["demod", "logd"], "types": ["demo_file", "demod"]}, "PASS", "none"),
        ({}, {"domains": ["demod", "demodd"]}, "SKIP", "the policy has no domain demodd"),
        ({}, {"domains": ["demo_file"]}, "SKIP", "the policy has no domain demo_file"),
        ({}, {"types": ["file_type"]}, "SKIP", "the policy has no type file_type"),
        ({"logs": [avc()]}, {"domains": ["demodd", "demod"]}, "FAIL", "demod was denied"),
        ({"selinux_queries": "refused"}, {"domains": ["demod"]}, "SKIP", "the shell may not ask"),
        ({"selinux": "Disabled"}, {"types": ["demo_file"]}, "SKIP", "has no SELinux policy"),
        ({"selinux_queries": "absent", "logs": [avc()]}, {"domains": ["demod"]}, "FAIL", "demod was denied"),
    ],
)
def test_the_policy_must_know_each_name(serve, changes, scope, status, why):
    line = serve(POLICY | changes).check(DenialsCheck, **scope)
    assert (line.status, why in line.message) == (status, True)


def test_a_mistyped_domain_gets_a_suggestion(serve):
    line = serve(POLICY).check(DenialsCheck, domains=["system_sever"])
    assert line.diagnosis == ["the nearest names on the device: system_server"]


def test_a_stand_in_that_is_enforcing_with_no_policy_passes_with_a_note(serve):
    line = serve({"selinux_queries": "absent"}).check(DenialsCheck, domains=["demodd"])
    assert (line.status, "so demodd may be mistyped" in "".join(line.notes)) == (Status.PASS, True)


def test_no_denial_at_all_proves_nothing_without_selinux(serve):
    with pytest.raises(Unobservable, match="has no SELinux policy"):
        serve({"selinux": "Disabled"}).device().denials()


def test_an_alias_finds_the_denials_of_its_type(serve):
    canonical = {"matches": "<&3", "stdout": "u:object_r:demo_file:s0\0"}
    bench = serve({"logs": [avc()], "commands": [canonical]})
    assert bench.check(DenialsCheck, types=["old_demo_file"]).status is Status.FAIL


@pytest.mark.parametrize(
    ("permission", "target", "tclass", "status"),
    [
        ("write", "shell", "fifo_file", "SKIP"),
        ("use", "su", "fd", "SKIP"),
        ("read write", "adbd", "unix_stream_socket", "SKIP"),
        ("connectto", "adbd", "unix_stream_socket", "FAIL"),
        ("ptrace", "shell", "process", "FAIL"),
        ("write", "logd", "fifo_file", "FAIL"),
    ],
)
def test_what_a_query_hands_to_a_service_is_not_the_builds_denial(serve, permission, target, tclass, status):
    contexts = f"scontext=u:r:demod:s0 tcontext=u:r:{target}:s0"
    record = avc(message=f"avc: denied {{ {permission} }} for {contexts} tclass={tclass}")
    assert serve({"logs": [record]}).check(DenialsCheck, domains=["demod"]).status == status
    assert serve({"logs": [record, avc()]}).check(DenialsCheck, domains=["demod"]).status == "FAIL"


@pytest.mark.parametrize("query", ["logcat", "<&3"])
@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause, query):
    bench = serve()
    bench.break_query(query, how)
    line = bench.check(DenialsCheck, domains=["demod"])
    assert (line.status, line.cause) == (Status.FAIL, cause)


@pytest.mark.parametrize("table", [{}, {"domains": []}, {"domains": ["shell"]}, {"types": ["u:r:a:s0"]}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        DenialsCheck.model_validate(table)


@given(st.integers(45, 170), st.integers(0, 30), st.text(max_size=5))
def test_a_damaged_denial_is_read_or_reported(at, cut, junk):
    message = avc()["message"]
    counts, unreadable = _merge([LogRecord(1, 1, "W", "t", message[:at] + junk + message[at + cut :])])
    assert len(counts) + bool(unreadable) == 1


def test_denials_are_recorded_one_permission_each(serve):
    line = serve({"logs": [avc(), avc()]}).check(DenialsCheck, domains=["demod"])
    assert line.denials == ["demod demo_file:file open", "demod demo_file:file read"]


def test_a_gap_points_to_the_log_and_not_to_the_last_query(serve):
    bench = serve({"logs": [avc("other"), avc("other", buffer="events", tag="auditd")]})
    bench.device().shell("logcat -b all -c")
    line = bench.check(DenialsCheck, domains=["demod"])
    assert (line.status, "logcat -b all -d" in line.repeat) == (Status.SKIP, True)


def test_the_result_lists_the_start_of_its_window(serve):
    result = serve().check(DenialsCheck, domains=["system_server"])
    assert [(time.of, float(time.epoch)) for time in result.times] == [("boot", 100)]
