import pytest

from support.log_records import audit, line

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
