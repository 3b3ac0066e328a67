import pytest

from adbgate.spec.kinds.command import CommandCheck
from adbgate.spec.kinds.service import ServiceCheck
from support.fakes import BREAKAGES

SERVICES = {
    "services": {"quiet": "", "private": "", "secret": ""},
    "unlisted_services": ["quiet", "secret"],
    "hidden_services": ["private", "secret", "never_added"],
}


@pytest.mark.parametrize(
    ("table", "line"),
    [
        ({"name": "sidebar", "descriptor": "android.os.ISidebar"}, "PASS registered"),
        ({"name": "sidebar", "descriptor": "I"}, 'FAIL has descriptor "android.os.ISidebar"'),
        ({"name": "settings", "descriptor": "I"}, "SKIP registered, but shows no descriptor"),
        ({"name": "side"}, "FAIL not registered"),
        ({"name": "side", "absent": True}, "PASS not registered"),
    ],
)
def test_the_line(serve, table, line):
    check = serve().check(ServiceCheck, **table)
    assert f"{check.status} {check.message}".startswith(line)


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_broken_query_is_not_absence(serve, how):
    bench = serve()
    bench.break_query(".", how)
    check = bench.check(ServiceCheck, name="gone", absent=True)
    assert (check.status, check.cause) == ("FAIL", BREAKAGES[how])


def test_a_missing_service_is_shown_by_the_command_that_looks_for_it(serve):
    assert serve().check(ServiceCheck, name="gone").repeat.endswith("shell 'service list'")


@pytest.mark.parametrize(
    ("table", "as_shell", "as_root"),
    [
        ({"name": "quiet"}, "PASS", "PASS"),
        ({"name": "quiet", "absent": True}, "FAIL", "FAIL"),
        ({"name": "private", "absent": True}, "FAIL", "FAIL"),
        ({"name": "secret", "absent": True}, "SKIP", "FAIL"),
        ({"name": "secret", "if_missing": "n/a"}, "SKIP", "PASS"),
        ({"name": "never_added", "absent": True}, "SKIP", "PASS"),
        ({"name": "never_added"}, "FAIL", "FAIL"),
        ({"name": "unlabelled", "absent": True}, "PASS", "PASS"),
    ],
)
def test_a_service_that_is_not_listed_or_may_not_be_found(serve, table, as_shell, as_root):
    bench = serve(SERVICES)
    assert bench.check(ServiceCheck, **table).status == as_shell
    bench.fake.root = True
    assert bench.check(ServiceCheck, **table).status == as_root


def test_labels_that_the_shell_may_not_read_prove_no_absence(serve):
    bench = serve({"files": {"/vendor/etc/selinux/vendor_service_contexts": {"denied": "read"}}})
    line = bench.check(ServiceCheck, name="gone", absent=True)
    assert (line.status, "use adb root" in line.message) == ("SKIP", True)
    assert bench.check(ServiceCheck, name="gone").status == "FAIL"
    assert bench.check(CommandCheck, run="service list", stdout_lacks=r"\tgone:").status == "PASS"
    bench.fake.root = True
    assert bench.check(ServiceCheck, name="gone", absent=True).status == "PASS"


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize(
    "query",
    ["^service check", "service_contexts", "<&3"],
)
def test_a_broken_proof_of_absence_fails(serve, query, how):
    bench = serve(SERVICES)
    bench.break_query(query, how)
    check = bench.check(ServiceCheck, name="never_added", absent=True)
    assert (check.status, check.cause) == ("FAIL", BREAKAGES[how])
