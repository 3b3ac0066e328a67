import re
from dataclasses import replace

import pytest

from adbgate import QueryFailed
from adbgate.android.logs.audit import RATE_PROPERTY
from adbgate.timestamps import format_epoch
from support.fakes import BREAKAGES
from support.log_records import DENIAL, audit, line

COMPLAINT = line("audit_lost=1 audit_rate_limit=5 audit_backlog_limit=64", buffer="kernel", tag="audit")
KERNEL = line("binder: up", buffer="kernel")
BURST = [audit(serial) for serial in range(1, 6)]


def doubt(bench, since="boot"):
    device = bench.device()
    device.denials(domains=["sidebar_app"], since=since, allow_gaps=True)
    return "".join(device.probe.evidence.caveats)


@pytest.mark.parametrize(
    ("records", "why"),
    [
        ([audit(32), audit(33), audit(90)], "jump from 33 to 90"),
        ([audit(32), COMPLAINT], "audit_lost=1"),
        (BURST, "the last 5 audit records came within a second"),
    ],
)
def test_each_sign_of_the_rate_limit_is_a_gap(serve, records, why):
    bench = serve()
    bench.fake.log(*records)
    assert why in doubt(bench)


@pytest.mark.parametrize(
    "records",
    [
        [audit(33), audit(32), audit(34)],
        [*BURST, KERNEL],
        [*BURST, audit(6, at="now+3")],
        [audit(serial) for serial in range(1, 62)],
    ],
    ids=["out of order", "the kernel would have said so", "the next serial follows", "no limit"],
)
def test_these_are_whole(serve, records):
    bench = serve()
    bench.fake.log(*records)
    assert doubt(bench) == ""


FLOOD = [audit(serial, "now-60") for serial in range(1, 66)]
BOOTED = KERNEL.model_copy(update={"at": "now-90"})


@pytest.mark.parametrize(
    ("records", "is_whole"),
    [
        (FLOOD, False),
        ([*FLOOD, audit(66)], False),
        ([BOOTED, *FLOOD], True),
        ([audit(serial, f"now-{90 - serial / 50}") for serial in range(1, 200)], True),
    ],
    ids=["no kernel log", "the serials show nothing", "the kernel would have said so", "logd keeps up"],
)
def test_with_no_limit_a_flood_can_overflow_the_queue(serve, records, is_whole):
    bench = serve({"properties": {RATE_PROPERTY: "0"}})
    bench.fake.log(*records)
    assert ("can overflow the kernel's queue" not in doubt(bench)) == is_whole


@pytest.mark.parametrize(("earlier", "is_whole"), [("now-63", False), ("now-70", True)])
def test_the_kernel_may_keep_quiet_about_a_second_overflow(serve, earlier, is_whole):
    bench = serve()
    bench.fake.log(BOOTED, *complaint(earlier, "backlog limit exceeded"))
    start = bench.device().mark()
    bench.fake.log(*FLOOD)
    assert (doubt(bench, start) == "") == is_whole


def test_a_raised_limit_is_not_reached_by_five(serve):
    bench = serve({"properties": {"persist.logd.audit.rate": "100"}})
    bench.fake.log(*BURST)
    assert doubt(bench) == ""


def test_a_loss_belongs_to_the_window_of_the_record_before_it(serve):
    bench = serve()
    bench.fake.log(audit(33, at="now-60"), COMPLAINT)
    start = bench.device().mark()
    bench.fake.log(audit(90))
    assert doubt(bench, start) == ""


def event(serial, at, kinds=(1400, 1300, 1327, 1320), source="other", permissive=0, tclass=None):
    """The records of one denial, on a kernel that was booted with audit=1."""
    denial = DENIAL.replace("sidebar_app", source).replace("permissive=0", f"permissive={permissive}")
    denial = re.sub(r"tclass=\w+", f"tclass={tclass}", denial) if tclass else denial
    texts = (f"type={kind} audit(0.0:{serial}): {denial if kind == 1400 else 'x=1'}" for kind in kinds)
    return [line(text, buffer=buffer, tag="auditd", at=at) for text in texts for buffer in ("events", "main")]


def complaint(at, reason="rate limit exceeded"):
    return [COMPLAINT.model_copy(update={"at": at}), line(reason, buffer="kernel", tag="audit", at=at)]


def cut_burst(reason="rate limit exceeded", **third):
    """Three denials, of which the limit lets nine records through."""
    whole = [*event(40, "now-90.4"), *event(41, "now-90.3")]
    return [*whole, *event(42, "now-90.2", [1400], **third), *complaint("now-90.2", reason)]


LATER = event(43, "now-30")


@pytest.mark.parametrize(
    ("records", "why"),
    [
        ([*cut_burst(), *LATER], ""),
        (cut_burst(), "audit_lost=1"),
        ([*cut_burst(), *event(44, "now-30")], "jump from 42 to 44"),
        ([*cut_burst("backlog limit exceeded"), *LATER], "audit_lost=1"),
        ([*cut_burst(), *complaint("now-60", "backlog limit exceeded"), *LATER], "audit_lost=1"),
        ([*cut_burst(permissive=1), *LATER], "audit_lost=1"),
        (
            [*cut_burst(), *event(43, "now-89.1", [1300, 1327, 1320]), *event(44, "now-30")],
            "43 lacks its first",
        ),
        ([*cut_burst(), *event(43, "now-89.1"), *event(44, "now-89", [1400])], "the last 5 audit records"),
        ([*event(42, "now-90"), *complaint("now-90"), *LATER], "audit_lost=1"),
        ([*cut_burst(), *complaint("now-60"), *LATER], "audit_lost=1"),
        ([*cut_burst(tclass="capability"), *LATER], "audit_lost=1"),
        ([*event(42, "now-90"), *event(43, "now-89.9", [1400])], "the last 5 audit records"),
        (event(42, "now-90"), ""),
    ],
    ids=[
        "the next serial follows",
        "no next serial",
        "a later serial",
        "a full queue uses up no serial",
        "a full queue later",
        "a permissive call goes on",
        "only the companions got through",
        "the kernel complains once a second",
        "no event was cut",
        "a complaint that fits no event",
        "a call goes on without a capability",
        "records count, not serials",
        "the two copies count once",
    ],
)
@pytest.mark.exhaustive
def test_a_loss_of_companion_records_alone_is_no_gap(serve, records, why):
    bench = serve()
    bench.fake.log(*records)
    found = doubt(bench)
    assert why in found
    assert bool(why) == bool(found)


def test_a_cut_call_of_the_domain_itself_may_have_held_another_denial(serve):
    bench = serve()
    bench.fake.log(*cut_burst(source="sidebar_app"), *LATER)
    assert "audit_lost=1" in doubt(bench)


@pytest.mark.parametrize(
    ("android", "is_read"), [("13", False), ("14 QPR1", False), ("14 QPR2", True), ("15", True)]
)
def test_the_rate_property_is_believed_only_where_it_is_read(serve, android, is_read):
    bench = serve({"android": android, "properties": {RATE_PROPERTY: "1000"}})
    bench.fake.log(*BURST)
    assert bool(doubt(bench)) != is_read


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_label_that_cannot_be_read_proves_no_raised_rate(serve, how):
    bench = serve({"android": "14 QPR2", "properties": {RATE_PROPERTY: "1000"}})
    bench.fake.log(*BURST)
    bench.break_query("^getprop -Z", how)
    with pytest.raises(QueryFailed):
        doubt(bench)


@pytest.mark.parametrize("profile", [{}, {"properties": {"ro.build.type": "user", "ro.debuggable": "0"}}])
def test_a_window_that_opens_while_the_limit_holds_may_lack_its_only_denial(serve, profile):
    bench = serve(profile)
    start = bench.device().mark()
    at = format_epoch(start.time_ns - 1000)
    bench.fake.log(*(audit(serial, at) for serial in range(1, 6)), *([] if profile else complaint(at)))
    later = replace(bench.device().mark(), time_ns=start.time_ns)
    assert "the last 5 audit records" in doubt(bench, later)


def test_a_kernel_log_that_has_lost_that_time_does_not_vouch(serve):
    bench = serve()
    bench.fake.log(*(audit(serial, "now-60") for serial in range(1, 6)), *complaint("now-60"))
    bench.fake.logd.clear(["kernel"])
    bench.fake.log(KERNEL)
    assert "the last 5 audit records" in doubt(bench)
