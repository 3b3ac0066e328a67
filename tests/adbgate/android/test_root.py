import pytest

from adbgate.android.root import USER_ID, root
from adbgate.model.errors import ActionFailed, QueryFailed
from adbgate.session.recording.transports import RecordingTransport
from fakes import served


def test_root_follows_adbd_to_its_new_transport_and_asks_only_once():
    with served() as bench:
        probe = bench.probe()
        root(probe, 10)
        root(probe, 10)
        assert (probe.ask(USER_ID), probe.failures, bench.fake.steps) == ("0", [], ["root"])


def test_a_refusal_says_what_adbd_said():
    why = 'adbd said "adbd cannot run as root in production builds", and `id -u` gives 2000; it takes'
    with served({"adb_root": "refused"}) as bench, pytest.raises(ActionFailed, match=why):
        root(bench.probe(), 10)


def test_a_run_that_is_recorded_changes_nothing():
    with served() as bench:
        probe = bench.probe()
        bench.session.transport = RecordingTransport("a", bench.transport, lambda _: None)
        with pytest.raises(QueryFailed, match="`root:` needs a live device"):
            root(probe, 10)
        assert bench.fake.steps == []
