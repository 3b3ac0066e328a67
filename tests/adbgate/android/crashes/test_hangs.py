"""DropBox stands in for the hangs that the log has lost, where it cannot have missed one."""

import pytest

from adbgate.model.record import Status
from adbgate.spec.kinds.stability import StabilityCheck
from adbgate_fake.android.crashes.dropbox import DropboxEntry
from support.fakes import BREAKAGES
from support.log_records import flood

DAY = 86400
BOOT = {"tag": "SYSTEM_BOOT", "process": "", "at": "now-3570"}
ANR = {"tag": "data_app_anr", "process": "com.android.sidebar", "at": "now-3000"}
OTHER = {"tag": "netstats_error", "at": "now-100"}


def wrapped(serve, entries, at="now-600", profile=(), **options):
    bench = serve(
        {"uptime": 3600, "log_buffer_kib": 64, "dropbox_entries": entries, **dict(profile)}, **options
    )
    bench.fake.log(*(flood(buffer).model_copy(update={"at": at}) for buffer in ("events", "system")))
    return bench


def judge(bench):
    return bench.check(StabilityCheck, sources=["anr", "watchdog"])


@pytest.mark.parametrize(
    ("entries", "profile", "status"),
    [
        ([BOOT], {}, Status.PASS),
        ([ANR | {"at": "now-4000"}, OTHER], {}, Status.PASS),
        ([BOOT, ANR], {}, Status.FAIL),
        ([BOOT, ANR | {"lost": True}], {}, Status.FAIL),
        ([BOOT, ANR | {"tag": "system_server_watchdog"}], {}, Status.FAIL),
        ([ANR], {}, Status.FAIL),
        ([], {}, Status.SKIP),
        ([OTHER], {}, Status.SKIP),
        ([BOOT | {"at": "now-4000"}], {}, Status.SKIP),
        ([BOOT | {"at": "now-9000"}, ANR | {"at": "now-8990"}, OTHER], {}, Status.SKIP),
        ([BOOT, *[OTHER] * 299], {}, Status.SKIP),
        ([BOOT | {"at": f"now-{3 * DAY - 20}"}], {"uptime": 3 * DAY + 10}, Status.SKIP),
        ([BOOT], {"settings": {"global.dropbox:data_app_anr": "disabled"}}, Status.SKIP),
        ([BOOT], {"services": {"dropbox": False}}, Status.SKIP),
    ],
    ids=[
        "it has this boot's entry",
        "it reaches back past the boot",
        "an ANR",
        "an ANR whose contents are lost",
        "a Watchdog kill",
        "an ANR, in one that is not whole",
        "it is empty",
        "it may have discarded some",
        "it has filed nothing in this boot",
        "the clock was set after the boot",
        "it may be full",
        "the first have aged out",
        "the tag is turned off",
        "there is none",
    ],
)
@pytest.mark.exhaustive
def test_dropbox_vouches_only_for_what_it_would_hold(serve, entries, profile, status):
    assert judge(wrapped(serve, entries, profile=profile)).status is status


def test_an_anr_just_before_the_window_may_have_kept_a_later_one_out(serve, clock):
    since = f"{clock.wall_time() - 2900:.0f}"
    assert judge(wrapped(serve, [BOOT], since=since)).status is Status.PASS
    assert judge(wrapped(serve, [BOOT, ANR], since=since)).status is Status.SKIP


@pytest.mark.parametrize("entries", [[], [DropboxEntry(tag="data_app_anr", at="now+20")]])
def test_an_anr_that_was_lost_just_now_gets_time_to_be_filed(serve, clock, entries):
    bench = wrapped(serve, [BOOT], at="now")
    bench.fake.schedule(20, lambda: bench.fake.dropbox_entries.extend(entries))
    assert judge(bench).status is (Status.FAIL if entries else Status.PASS)


def test_it_does_not_vouch_for_a_loss_during_the_run(serve):
    bench = wrapped(serve, [BOOT])
    assert judge(bench).status is Status.PASS
    bench.fake.logd.stall_readers(True)
    bench.fake.log(flood("events"))
    bench.fake.logd.stall_readers(False)
    assert "events lost records during the run" in judge(bench).message


@pytest.mark.exhaustive
@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("query", ["^dumpsys dropbox", "^settings get", "^date"])
def test_a_broken_answer_vouches_for_nothing(serve, query, how):
    bench = wrapped(serve, [BOOT])
    bench.break_query(query, how)
    assert judge(bench).status is Status.FAIL
