import pytest

import adbgate

TESTS = """
    import adbgate, pytest

    @pytest.fixture
    def car():
        adbgate.not_applicable("no car")

    def test_in_the_body(device):
        adbgate.not_applicable("no watch")

    def test_in_a_fixture(device, car):
        assert False

    def test_after_a_failed_query(device):
        with pytest.raises(adbgate.QueryFailed):
            device.shell("false")
        adbgate.not_applicable("no tv")
    """


def test_it_ends_a_test_as_not_applicable_and_hides_no_failed_query(project):
    project.write({"test_a.py": TESTS})
    project.verify("test_a.py").ends("FAIL").shows(
        "N/A   test_a.py::test_in_the_body does not apply: no watch",
        "N/A   test_a.py::test_in_a_fixture does not apply: no car",
        "FAIL  test_a.py::test_after_a_failed_query",
    )


def test_it_is_no_proof_but_does_not_block_a_pass(project):
    project.write({"test_a.py": TESTS.partition("    def test_after")[0]})
    project.verify("test_a.py").ends("INCOMPLETE")
    project.verify("test_a.py", "sidebar").ends("PASS")


def test_it_needs_a_reason():
    with pytest.raises(ValueError, match="the reason"):
        adbgate.not_applicable(" ")
