from dataclasses import replace

import pytest

from adbgate.history.gate.expected import expected_suites
from adbgate.model.record import Suite
from support import records

SPEC = """
[[service]]
name = "sidebar"
[[waiver]]
process = "org.example.noisy"
reason = "known"
expires = 2999-01-01
"""
TESTS = """
test_data = 1
def helper(): pass
@pytest.fixture
def test_fixture(): pass
@pytest.mark.parametrize("n", [1, 2])
def test_a(n): pass
class TestB:
    async def test_b(self): pass
class Other:
    def test_c(self): pass
def TestD():
    def test_d(): pass
"""
A, B, SERVICE = "test_mine.py::test_a", "test_mine.py::TestB::test_b", "verify.toml::service sidebar"


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "verify.toml").write_text(SPEC)
    (tmp_path / "test_mine.py").write_text(TESTS)
    return expected_suites(["."], tmp_path)(records.passing())


def differences(suite, *ids, waivers=(), **changes):
    ran = Suite(name=suite.name, required=[*suite.baseline, *ids], own=[*ids], files=suite.hashes)
    return list(suite.differences(records.passing(suite=replace(ran, **changes), waivers=[*waivers])))


def test_the_checks_are_read_from_the_files(suite, tmp_path):
    assert (len(suite.baseline), suite.own, suite.open_files) == (3, (A, B, SERVICE), {"test_mine.py"})
    bundled = expected_suites(["sidebar"], tmp_path)(records.passing())
    assert (len(bundled.own), bundled.open_files) == (2, set())


@pytest.mark.parametrize("text", ["__test__ = False", "from abc import abstractmethod", "def (", "\0"])
def test_a_file_that_only_an_import_can_read_names_no_checks(tmp_path, text):
    (tmp_path / "test_mine.py").write_text(TESTS + text)
    assert expected_suites(["test_mine.py"], tmp_path)(records.passing()).own == ()


def test_only_a_users_python_file_may_make_more_checks(suite):
    assert differences(suite, f"{A}[1]", f"{A}[2]", B, "test_mine.py::test_made", SERVICE) == []
    assert differences(suite, A, B, f"{SERVICE}[1]") == [
        f"has checks that the run did not require: {SERVICE}"
    ]
    for extra, shown in [("abc", "a, b, c"), ("abcd", "a, b, c and 1 more")]:
        assert differences(suite, *suite.own, *extra) == [f"lacks checks that the run required: {shown}"]


def test_a_run_cannot_rename_its_own_checks_or_its_files(suite):
    own = [*suite.own, suite.baseline[0]]
    assert differences(suite, *suite.own, own=own) == ["has other checks of its own than the run says"]
    files = {**suite.hashes, "verify.toml": "00"}
    assert differences(suite, *suite.own, files=files) == ["has changed since the run: verify.toml"]


def test_a_waiver_is_the_suites_or_the_options(suite):
    (held,) = suite.waivers
    other = replace(held, process="other")
    fine = [replace(held, covered=["a crash"]), replace(other, from_option=True)]
    assert differences(suite, *suite.own, waivers=fine) == []
    assert differences(suite, *suite.own, waivers=[other]) == ["does not hold the waiver verify.toml #1"]


@pytest.mark.parametrize(
    ("loaded", "found"), [([], ["has checks that never run: tests.py:1, shared.toml"]), (None, [])]
)
def test_a_stray_file_is_noticed_unless_the_report_is_of_an_earlier_release(tmp_path, loaded, found):
    (tmp_path / "verify.toml").write_text(SPEC)
    (tmp_path / "tests.py").write_text("def test_a(device): pass")
    (tmp_path / "shared.toml").write_text('include = "verify.toml"')
    suite = expected_suites(["."], tmp_path)(records.passing(suite=Suite(loaded=loaded)))
    assert differences(suite, SERVICE) == found
