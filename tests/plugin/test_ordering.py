"""A spec's tables run in the file's order."""

import pytest

SPEC = "".join(f'[[command]]\nrun = "echo {n}"\n' for n in range(3))
REVERSED = """
    import pytest
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(items):
        yield
        items.reverse()
"""
OWN_LOOP = """
    def pytest_runtestloop(session):
        for item in reversed(session.items):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
        return True
"""


def echoes(project):
    return [command for command in project.device.commands if command.startswith("echo")]


@pytest.mark.parametrize("conftest", [REVERSED, ""], ids=["a plugin", "--ff"])
def test_a_changed_order_is_put_back(project, conftest):
    failed_before = '{"s/verify.toml::command `echo 2`": true}'
    project.write(
        {"s/verify.toml": SPEC, "s/conftest.py": conftest, ".pytest_cache/v/cache/lastfailed": failed_before}
    )
    project.verify("s", "--ff", "--rootdir=.").ends("PASS")
    assert echoes(project) == ["echo 0", "echo 1", "echo 2"]


def test_an_order_that_cannot_be_put_back_is_no_pass(project):
    project.write({"s/verify.toml": SPEC, "s/conftest.py": OWN_LOOP})
    project.verify("s").ends("INCOMPLETE").shows("SKIP  verify.toml did not run in the file's order")


def test_nothing_acts_after_the_run_has_stopped(project):
    project.write({"verify.toml": '[[service]]\nname = "gone"\n' + SPEC})
    project.verify("verify.toml", "-x").ends("FAIL")
    assert echoes(project) == []
