import pytest

from adbgate.android.init_services import init_service, init_service_names
from adbgate.model.errors import Unobservable


def test_a_bad_name_is_not_sent(answering):
    with pytest.raises(ValueError, match=r"is not the name"):
        init_service(answering({}), "a b")


def test_a_service_whose_pid_is_no_number_has_no_process(answering):
    probe = answering({}, {"properties": {"init.svc.demo": "running", "init.svc_debug_pid.demo": "1x"}})
    with pytest.raises(Unobservable, match="shows no pid"):
        _ = init_service(probe, "demo").process


def test_a_misspelt_service_points_to_its_neighbour(answering):
    probe = answering({"^getprop$": "[init.svc.demod]: [running]\n[ro.a]: [1]\n"})
    assert init_service_names(probe) == ["demod"]
    assert init_service(probe, "demo").state is None
    assert "demod" in " ".join(probe.evidence.likely_causes[-1](probe))
