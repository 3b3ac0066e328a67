import pytest

from adbgate import Unobservable
from adbgate.spec.kinds.selinux_access import SELinuxAccessCheck
from support.fakes import BREAKAGES

POLICY = {
    "selinux_domains": ["kernel", "shell", "app", "lax"],
    "selinux_types": ["conf"],
    "selinux_rules": ["app conf:file read write", "app lax:process transition"],
    "permissive_domains": ["lax"],
}
READ = {"source": "app", "target": "conf", "tclass": "file", "permission": "read"}


@pytest.mark.parametrize(
    ("table", "status", "words"),
    [
        ({}, "PASS", "allowed"),
        ({"allowed": False}, "FAIL", "should not be"),
        ({"permission": "execute"}, "FAIL", "allow app conf:file execute;"),
        ({"permission": "execute", "allowed": False}, "PASS", "as expected"),
        ({"source": "lax", "allowed": False}, "SKIP", "the domain is permissive"),
        ({"target": "lax", "tclass": "process", "permission": "transition"}, "PASS", "allowed"),
        ({"source": "u:r:app:s0:c1", "permission": "write"}, "FAIL", "MLS levels"),
        ({"target": "cnof"}, "FAIL", "no type cnof"),
        ({"target": "cnof", "allowed": False}, "SKIP", "no type cnof"),
        ({"source": "conf", "allowed": False}, "SKIP", "no domain conf"),
        ({"tclass": "fiel", "allowed": False}, "SKIP", "no class fiel"),
    ],
)
def test_verdicts(serve, table, status, words):
    line = serve(POLICY).check(SELinuxAccessCheck, **READ | table)
    assert (line.status, words in "\n".join([line.message, *line.diagnosis])) == (status, True), line


def test_an_access_that_only_a_permissive_domain_gets_is_neither_true_nor_false(serve):
    access = serve(POLICY).device().selinux_access(**READ | {"source": "lax"})
    assert (access.allowed, access.permissive) == (False, True)
    with pytest.raises(Unobservable, match=r"test \.allowed"):
        bool(access)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve(POLICY)
    bench.break_query("selinux/access", how)
    line = bench.check(SELinuxAccessCheck, **READ, allowed=False)
    assert (line.status, line.cause) == ("FAIL", cause)
