import pytest

from adbgate.android.remount import remount
from adbgate.android.root import set_root
from adbgate.model.errors import ActionFailed
from support.fakes import served


def remounted(bench, *, may_ask_for_reboot=True):
    set_root(probe := bench.probe(), True, 10)
    return remount(probe, ["/system"], 10, may_ask_for_reboot=may_ask_for_reboot)


def test_the_first_remount_takes_a_reboot_and_a_writable_partition_takes_none():
    with served() as bench:
        assert remounted(bench) is False
        bench.fake.reboot()
        assert (remounted(bench), remounted(bench)) == (True, True)
        assert bench.fake.steps.count("remount") == 2


@pytest.mark.parametrize("profile", [{}, {"adb_remount": "ineffective"}])
def test_an_exit_status_of_0_is_no_proof(profile):
    with served(profile) as bench, pytest.raises(ActionFailed, match="/system is still not writable"):
        remounted(bench, may_ask_for_reboot=False)
