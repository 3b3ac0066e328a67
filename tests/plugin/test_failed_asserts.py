"""What a failed assert says, and what becomes of a finding that users' code loses."""

import pytest

from support.runs import open_project

PROFILE = {"files": {"/system/a": {}}, "properties": {"persist.a": "on"}}
ASSERTS = {
    'device.service("no").registered': ("no service not registered", "a service named no", "none"),
    'device.service("no")': (
        "assert Service(name='no', registered=False)",
        "a service named no",
        "none",
    ),
    'not device.service("sidebar").registered': (
        "Service(name='sidebar').registered is True",
        "not registered",
        "registered",
    ),
    'device.service("sidebar").registered and device.package("a.b").enabled': (
        "a.b not installed for user 0",
        "installed and enabled",
        "not installed",
    ),
    'device.service("no").descriptor': (
        "Service(name='no').descriptor is ''",
        "Service(name='no').descriptor is not empty",
        "''",
    ),
    'device.service("no").descriptor == "I"': ("assert '' == 'I'", "a service named no", "none"),
    'device.file("/system/b").present': (
        "File(path='/system/b').present is False",
        "present",
        "not present",
    ),
    'device.process("no").running': (
        "Process(name='no').running is false",
        "Process(name='no').running is true",
        "false",
    ),
    'device.setting("global", "no")': (
        "device.setting('global', 'no') is None",
        "device.setting('global', 'no') is true",
        "None",
    ),
    'not device.getprop("persist.a")': ("assert not 'on'", "device.getprop('persist.a') is empty", "'on'"),
    'device.getprop("persist.a") == "off"': ("assert 'on' == 'off'", "'off'", "'on'"),
    '"off" == device.getprop("persist.a")': ("assert 'off' == 'on'", "'off'", "'on'"),
    'not device.getprop("persist.a") == "on"': ("assert not 'on' == 'on'", "not 'on'", "'on'"),
    'len(device.getprop("persist.a")) >= 3': ("assert 2 >= 3", "at least 3", "2"),
    '3 < len(device.getprop("persist.a"))': ("assert 3 < 2", "more than 3", "2"),
    'device.getprop("persist.a") in ("a", "b")': ("assert 'on' in ('a', 'b')", "one of ('a', 'b')", "'on'"),
    '"x" in device.getprop("persist.a")': ("assert 'x' in 'on'", "to contain 'x'", "'on'"),
    '0 < len(device.getprop("persist.a")) < 1': (
        "assert 2 < 1",
        "(0 < len(device.getprop('persist.a')) < 1) is true",
        "false, at 2 < 1",
    ),
    'device.service("no").registered, "see the wiki"': ("see the wiki", "a service named no", "none"),
    'device.service("sidebar").registered and device.service("no").registered': (
        "(device.service('sidebar').registered and device.service('no').registered) is false",
        "(device.service('sidebar').registered and device.service('no').registered) is true",
        "false",
    ),
}


def results_of(project, *args):
    project.verify(*args).ends("FAIL")
    checks = project.evidence()["checks"]
    return {c["id"].partition("::")[2]: (c["status"], c["message"], c["expected"], c["seen"]) for c in checks}


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """The results of all of ASSERTS, with pytest's rewriting and without."""
    tests = "".join(f"def test_{n}(device):\n    assert {source}\n" for n, source in enumerate(ASSERTS))
    with open_project(tmp_path_factory.mktemp("asserts"), PROFILE) as project:
        project.write({"test_a.py": tests})
        return [results_of(project, "test_a.py", f"--assert={mode}") for mode in ("rewrite", "plain")]


@pytest.mark.parametrize(("number", "source"), list(enumerate(ASSERTS)))
def test_an_assert_says_what_it_expected_and_saw(said, number, source):
    rewritten, plain = (results[f"test_{number}"] for results in said)
    message, expected, seen = ASSERTS[source]
    assert rewritten == ("FAIL", f"failed: {message}", expected, seen)
    assert (plain[2], "AssertionError" in plain[1]) == (expected, False)
    assert plain[3] == (seen if "len(" not in source else "false" if "0 <" in source else "not kept")


def test_words_come_only_from_what_the_failing_assert_read(project):
    source = """
        import pytest
        @pytest.mark.adbgate("no service")
        def test_earlier(device):
            missing = device.service("no")
            assert device.file("/system/b").present
        @pytest.mark.adbgate("no service")
        def test_other_service(device):
            device.service("no")
            assert device.service("other").registered
        def test_loop(device):
            for name in ("no", "sidebar"):
                service = device.service(name)
            assert service.descriptor == "x"
        def test_other_attribute(device):
            assert device.package("a.b").name == "x"
        def test_caught(device):
            with pytest.raises(AssertionError):
                assert device.service("no").name == "stale"
            assert False
        def hidden():
            __tracebackhide__ = True
            assert 1 == 2
        def test_in_a_helper(device):
            missing = device.service("no")
            assert hidden() or missing.registered
    """
    project.write({"test_a.py": source})
    results = results_of(project, "test_a.py")
    assert results.pop("test_other_service")[1] == "failed: other service not registered"
    assert results["test_caught"][1:] == ("failed: reached line 20, which always fails", "", "")
    assert results["test_in_a_helper"][2:] == ("2", "1")
    assert not any(word in str(results) for word in ("not registered", "not installed", "stale"))


def test_describing_asks_nothing_and_shows_no_secret(project):
    source = """
        import os
        def test_lazy(device):
            assert not device.process("logd").owners
        def test_host_secret(device):
            token = os.environ["TOKEN"]
            assert device.getprop("ro.build.type") == token
        def test_typed(device):
            secret = "".join(["swordfish", "-123456"])
            device.type_text(secret)
            assert not device.shell(["echo", "x" * 193 + secret]).stdout
    """
    project.write({"test_a.py": source})
    run = project.verify("test_a.py", "--assert=plain", env={"TOKEN": "hunter2hunter2"}).ends("FAIL")
    evidence = project.evidence()
    words = str([(check["message"], check["expected"], check["seen"]) for check in evidence["checks"]])
    assert "hunter2" not in run.stdout + str(evidence)
    assert "xsw" not in words
    assert sum(command.startswith("ps ") for command in project.device.commands) == 1


LOST = """
    import threading
    import pytest
    from adbgate import Kind, Status, failed, passed, skipped
    MISSING = failed("constant", expected="one", seen="none")
    def judge(device):
        return passed("up") if device.service("no") else failed("down", expected="one", seen="none")
    @pytest.fixture
    def in_setup(device):
        judge(device)
    @pytest.fixture
    def in_teardown(device):
        yield
        judge(device)
    def test_lost_asserted(device): assert judge(device)
    def test_lost_asserted_pass(device): assert passed(device.getprop("ro.build.type"))
    def test_lost_constant(device): assert device.service("no") or MISSING
    def test_lost_dropped(device): judge(device)
    def test_lost_printed(device): print(judge(device))
    def test_lost_skip(device): skipped(device.getprop("ro.build.type"))
    def test_lost_in_setup(in_setup): pass
    def test_lost_in_teardown(device, in_teardown): device.shell("true")
    def test_lost_before_a_skip(device): judge(device); pytest.skip()
    def test_lost_in_a_thread(device):
        thread = threading.Thread(target=judge, args=[device])
        thread.start()
        thread.join()
    def test_lost_read_then_asserted(device):
        finding = judge(device)
        print(finding.status)
        assert finding
    def test_lost_beside_none(device): assert judge(device) not in (None, False)
    def test_read(device): assert judge(device).status is Status.FAIL
    def test_compared(device): assert judge(device) == failed("down", expected="one", seen="none")
"""


def test_a_finding_that_a_test_asserts_or_drops_fails_it(project):
    project.write({"test_a.py": LOST})
    results = results_of(project, "test_a.py")
    lost = {name for name, result in results.items() if result[0] == "FAIL" and "did not use it" in result[1]}
    assert lost == {name for name in results if "lost" in name}
    assert (len(lost), results["test_read"][0], results["test_compared"][0]) == (12, "PASS", "PASS")
    assert results["test_lost_dropped"][2:] == ("one", "none")


KIND = """
    from adbgate import Kind, failed, not_applicable, passed, skipped
    def down(): return failed("down", expected="one", seen="none")
    class Mine(Kind):
        how: str
        def subject(self): return self.how
        def check(self, device):
            device.shell("true")
            match self.how:
                case "dropped": down()
                case "asserted": assert down()
                case "skip dropped": skipped("unknown")
                case "dropped before n/a": down(); not_applicable("no")
                case "no return": down(); return None
                case "default": finding = down(); finding = passed("up"); return finding
                case "chosen": return {False: down(), True: passed("up")}[True]
                case "read": assert down().status == "FAIL"
                case "optional":
                    if problem := down(): return problem
            return passed("up")
"""


def test_so_does_one_that_a_kind_drops(project):
    lost = ["dropped", "asserted", "skip dropped", "dropped before n/a", "no return"]
    tables = "".join(f'[[mine]]\nhow = "{how}"\n' for how in (*lost, "default", "chosen", "read", "optional"))
    project.write({"mine.py": KIND, "v.toml": 'kinds = ["mine.py"]\n' + tables})
    results = results_of(project, "v.toml")
    assert [how for how, result in results.items() if "must return it" in result[1]] == lost
    assert [results[how][:2] for how in ("default", "chosen", "read")] == [("PASS", "up")] * 3
    assert results["optional"] == ("FAIL", "down", "one", "none")
