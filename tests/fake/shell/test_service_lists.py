import pytest

from adbgate.spec.kinds.service import ServiceCheck


@pytest.mark.parametrize(
    "profile",
    [
        {"faults": [{"command": "^service list$", "kind": "error"}]},
        {"commands": [{"run": "service list", "stdout": "Found 0 services:\n"}]},
        {"commands": [{"matches": "^service list", "status": 20}]},
    ],
)
def test_a_failure_of_the_list_fails_a_lookup(serve, profile):
    line = serve(profile).check(ServiceCheck, name="sidebar")
    assert (line.status, line.cause) == ("FAIL", "query_failed")


def test_a_canned_list_registers_its_services(serve):
    bench = serve({"commands": [{"run": "service list", "stdout": "Found 1 services:\n0\tfan: [IFan]\n"}]})
    assert bench.check(ServiceCheck, name="fan", descriptor="IFan").status == "PASS"


def test_a_fault_that_must_not_fire_means_the_list_itself(serve):
    bench = serve({"faults": [{"command": "^service list", "kind": "error", "expect": "unfired"}]})
    assert bench.check(ServiceCheck, name="sidebar").status == "PASS"


def test_a_run_says_that_a_reaction_to_the_list_never_fired(project):
    project.write({"old.toml": '[[reactions]]\ncommand = "^service list"\nproperties = { "debug.a" = "1" }'})
    run = project.verify("--fake-device=old.toml").ends("PASS")
    assert "the reaction on fake-0 (command = '^service list') never fired" in run.stderr
