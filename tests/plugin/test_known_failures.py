import pytest

from adbgate_fake import Fault
from support.runs import ADBGATE

GOOD = '[[service]]\nname = "sidebar"\n'
LIGHTS = '[[service]]\nid = "lights"\nname = "lights"\n'


def waiver(name="lights", text="not registered", expires="9999-12-31"):
    return (
        f'[[waiver]]\nknown_failure = "{name}"\nfails_with = "{text}"\nreason = "b/1"\nexpires = {expires}\n'
    )


def test_a_known_failure_does_not_block_a_pass_but_the_gate_must_accept_it(project):
    project.write({"v.toml": LIGHTS + GOOD + waiver()})
    run = project.pytest("v.toml", "-x").ends("PASS")
    run.shows(
        "KNOWN  service lights not registered (known failure until 9999-12-31)", "SUMMARY PASS=4 FAIL=0"
    )
    assert "1 xfailed" in run.stdout
    assert project.reported() == "PASS"
    gate = (*ADBGATE, "gate", "reports/latest", "--suite=v.toml")
    project.run(*gate).ends("INCOMPLETE").shows("SKIP  the run was weakened by a known failure")
    project.run(*gate, "--accept=known-failures").ends("PASS")


@pytest.mark.parametrize(
    ("spec", "result", "said"),
    [
        (LIGHTS + GOOD + waiver(text="has descriptor"), "FAIL", "the check failed in another way"),
        (LIGHTS + GOOD + waiver(expires="2020-01-01"), "FAIL", "EXPIRED"),
        (LIGHTS + GOOD + waiver(name="light"), "FAIL", "no check of this run has that id"),
        (GOOD + 'id = "lights"\n' + waiver(), "PASS", "the check PASSES now"),
        (LIGHTS + waiver(), "INCOMPLETE", "has no check of its own"),
        ('[[do]]\nid = "lights"\nrun = "false"\n' + GOOD + waiver(text="failed"), "FAIL", "FAIL  run"),
    ],
)
def test_what_it_does_not_cover(project, spec, result, said):
    project.write({"v.toml": spec})
    assert said in project.verify("v.toml").ends(result).stdout


def test_a_baseline_check_is_never_known(project):
    project.device.properties["sys.boot_completed"] = "0"
    project.write({"v.toml": GOOD + waiver("sys.boot_completed", "0")})
    project.verify("v.toml").ends("FAIL").shows("FAIL  sys.boot_completed")


@pytest.mark.parametrize(("teardown", "result"), [("pass", "PASS"), ("assert False", "FAIL")])
def test_a_python_test_can_be_known_but_not_a_second_failure_of_it(project, teardown, result):
    test = f"""
        import pytest

        @pytest.fixture
        def tidy():
            yield
            {teardown}

        def test_lights(device, tidy):
            assert device.service("lights"), "no lights"

        def test_good(device):
            assert device.service("sidebar")
        """
    project.write({"test_a.py": test, "w.toml": waiver("test_lights", "no lights")})
    project.verify("test_a.py", "--waivers=w.toml").ends(result)


def test_a_soak_fails_when_a_later_round_fails_in_another_way(project):
    project.write({"v.toml": '[[command]]\nid = "lights"\nrun = "false"\n' + GOOD + waiver(text=" 1")})
    project.verify("v.toml", "--repeat=2").ends("PASS").shows("KNOWN  command")
    project.run(*ADBGATE, "gate", "reports/latest", "--suite=v.toml", "--accept=known-failures").ends("PASS")
    project.device.add_fault(Fault(command="^false", kind="error", status=7, after=1, times=1))
    project.verify("v.toml", "--repeat=3").ends("FAIL").shows("FAIL  command")
