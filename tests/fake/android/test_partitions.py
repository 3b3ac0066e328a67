import pytest

from adbgate.model.errors import DeviceUnreachable
from adbgate.session.query import ANY_EXIT_CODE, Answer, Query, whole_answer
from support.fakes import served

REMOUNT = Query("remount", whole_answer, ANY_EXIT_CODE)


def test_root_takes_a_new_transport_and_is_lost_at_reboot():
    with served() as bench:
        probe = bench.probe()
        assert probe.ask(REMOUNT) == Answer(b"", b'Not running as root. Try "adb root" first.\n', 1)
        assert bench.transport.restart_adbd("root", 10) == "restarting adbd as root"
        with pytest.raises(DeviceUnreachable):
            probe.ask(REMOUNT)
        assert bench.probe().ask(REMOUNT).stderr.endswith("for settings to take effect\n")
        assert bench.transport.restart_adbd("root", 10) == "adbd is already running as root"
        bench.fake.reboot()
        assert bench.probe().ask(Query("id -u", whole_answer)).stdout == "2000\n"
