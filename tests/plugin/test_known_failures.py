import pytest

from adbgate_fake import Fault
from adbgate_fake.android.logs.records import LogRecord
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
@pytest.mark.exhaustive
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


ASSERTS = [
    ('assert device.service("lights"), "no lights"', "no lights", "test_it failed"),
    ('assert device.service("lights").registered', "lights service not registered", "lights service"),
    ('assert device.getprop("sys.boot_completed") == "on"', "'1'", "== 'on'"),
    ('assert device.getprop("sys.boot_completed") == "on", "expected on"', "'1'", "expected on"),
    ('assert device.file("/nothing").present', "present is False", "is False"),
    ('pytest.fail("it is dark")', "is dark", "failed"),
    ('assert not device.log("lost", tag="Sidebar")', "state", "lost its"),
    ('assert device.log("lost", tag="Sidebar") == [], "noisy"', "state", "noisy"),
    ('assert len(device.log("lost", tag="Sidebar")) == 0', "state", "lost"),
    ('assert not device.log("its", tag="Sidebar"), "noisy"', "noisy", "its"),
    ('assert not [f"{name} is OFF".lower() for name in ("a", "b")]', "is off", "a is off"),
    ('assert "E" not in device.shell("report").stdout', "on", "E a"),
    ('assert ["A ON".lower(), "B ON".lower(), "c"] == ["x", "y", "c"]', "on", "a on"),
    ('assert {"a": "off".upper(), "b": 1} == {"b": 1, "a": "on"}', "OFF", "b"),
    ('assert not (device.log("its", tag="Sidebar")[:0] + ["A ON".lower(), "B ON".lower()])', "on", "a on"),
    ('assert device.process("lightsd").running', "running is false", "is false"),
    ("pytest.fail(f\"off: {[name.lower() for name in 'AB']}\")", "off", "a"),
    ('pytest.fail("\\n".join(one.message for one in device.log("lost")))', "state", "lost its"),
    ('assert len(lines := device.log("lost")) < 1, [one.message for one in lines]', "state", "lost its"),
    ('assert {one.message for one in device.log("lost")} <= {"fine"}', "state", "lost its"),
    ('assert len(all := device.log("lost") + device.log("its") * 4) < 1, all', "state", "its state"),
    ('unittest.TestCase().assertEqual([one.message for one in device.log("lost")], [])', "state", "its"),
    ('assert device.setting("secure", "a".upper()) == "1", "a is off".title()', "A", "secure"),
]


def test_each_fault_of_an_assert_must_hold_the_text_in_what_was_seen(project):
    for message in (b"lost its state", b"lost more state"):
        project.device.log(LogRecord(buffer="main", tag="Sidebar", message=message))
    project.device.add_fault(Fault(command="^report", kind="error", status=0, stdout="E a on\nE b on\n"))
    tests, waivers, right = "import pytest, unittest\n", "", {}
    for number, (statement, *texts) in enumerate(ASSERTS):
        for text, status in zip(texts, ("KNOWN", "FAIL"), strict=True):
            name = f"test_{number}_{status}"
            tests += f"def {name}(device):\n    device.getprop('a')\n    {statement}\n"
            waivers += waiver(name, text.replace("test_it", name))
            right[f"test_a.py::{name}"] = status
    project.write({"test_a.py": tests, "w.toml": waivers})
    project.verify("test_a.py", "--waivers=w.toml")
    assert {one["id"]: one["status"] for one in project.evidence()["checks"] if one["id"] in right} == right


def test_a_waiver_names_one_check_and_that_of_its_own_spec_first(project):
    lights = '[[service]]\nname = "lights"\n'
    tagged = 'tags = ["smoke"]\n'
    project.write(
        {"s/a.toml": GOOD + tagged + lights + waiver("service lights"), "s/b.toml": lights + tagged}
    )
    project.verify("s").ends("FAIL").shows("KNOWN  service lights", "FAIL  service lights")
    project.verify("s", "--tags=smoke").ends("FAIL")
    project.write({"s/a.toml": GOOD + lights, "w.toml": waiver("service lights")})
    said = project.verify("s", "--waivers=w.toml").ends("FAIL").stdout
    assert "name one of a.toml::service lights, b.toml::service lights" in said


def test_a_block_may_be_held_open_by_a_fixture(project):
    test = """
        import pytest

        @pytest.fixture(scope="module")
        def restarting(device):
            device.root()
            with device.expect_restart():
                yield

        def test_before(device, restarting):
            assert device.service("sidebar")

        def test_kill(device, restarting):
            device.shell("kill $(pidof system_server)")
        """
    project.write({"test_a.py": test})
    project.verify("test_a.py").ends("PASS")
