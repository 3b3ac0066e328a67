from contextlib import suppress

import pytest

from adbgate.android.clock import BOOT_ID
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.model.finding import passed
from adbgate.session.query import Query


@pytest.mark.parametrize(("shared", "sent"), [(True, 1), (False, 2)])
def test_only_a_shared_probe_reuses_an_answer(serve, shared, sent):
    bench = serve()
    probe = bench.probe(shared=shared)
    assert probe.ask(BOOT_ID) == probe.ask(BOOT_ID) == bench.fake.boot_id
    assert len(bench.fake.commands) == len(probe.evidence.replies) == sent


@pytest.mark.parametrize(("counts", "status"), [(True, "FAIL"), (False, "PASS")])
def test_catching_a_failed_query_helps_only_if_it_does_not_count(serve, counts, status):
    def careless(probe):
        probe.counts = counts
        with suppress(QueryFailed):
            probe.ask(BOOT_ID)
        return passed("fine")

    bench = serve()
    bench.break_query("boot_id", "error")
    line = bench.judge(careless)
    assert (line.status, line.commands) == (status, ["fake-0#1"])


@pytest.mark.parametrize("fetched_ahead", [False, True])
def test_a_refusal_that_a_parser_finds_is_skip_even_when_caught(serve, fetched_ahead):
    def hidden(answer):
        raise Unobservable("is hidden")

    def careless(probe):
        if fetched_ahead:
            probe.shared.reply(probe.session, query, counts=False).result()
        with suppress(Unobservable):
            probe.ask(query)
        return passed("fine")

    query = Query("true", hidden)
    line = serve().judge(careless)
    assert (line.status, line.message, line.repeat.endswith("shell true")) == ("SKIP", "is hidden", True)
