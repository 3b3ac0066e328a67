"""property, service and command."""

import pytest

from adbgate.model.errors import Unobservable
from adbgate.spec.kinds.command import CommandCheck
from adbgate.spec.kinds.property import PropertyCheck
from adbgate.spec.kinds.service import ServiceCheck
from fakes import BREAKAGES

STATUS = {"commands": [{"run": "status", "stdout": "not ready\nv2\n", "stderr": "slow\n", "status": 3}]}
TYPE = {"name": "ro.build.type"}
RUN = {"run": "status", "exit_code": 3}


@pytest.mark.parametrize(
    ("kind", "table", "line"),
    [
        (PropertyCheck, {**TYPE, "equals": "userdebug"}, 'PASS = "userdebug"'),
        (PropertyCheck, {**TYPE, "matches": "^user"}, 'PASS = "userdebug"'),
        (PropertyCheck, {**TYPE, "equals": "user"}, 'FAIL = "userdebug", expected "user"'),
        (PropertyCheck, {**TYPE, "matches": "^eng"}, 'FAIL = "userdebug", expected a match for /^eng/'),
        (PropertyCheck, {**TYPE, "absent": True}, 'FAIL = "userdebug", but should be absent'),
        (PropertyCheck, {"name": "a", "matches": "^$"}, "FAIL not set"),
        (PropertyCheck, {"name": "a", "equals": "1", "if_missing": "skip"}, "SKIP not set"),
        (PropertyCheck, {"name": "a", "absent": True}, "PASS not set, as expected"),
        (ServiceCheck, {"name": "sidebar", "descriptor": "android.os.ISidebar"}, "PASS registered"),
        (ServiceCheck, {"name": "sidebar", "descriptor": "I"}, 'FAIL has descriptor "android.os.ISidebar"'),
        (ServiceCheck, {"name": "settings", "descriptor": "I"}, "SKIP registered, but shows no descriptor"),
        (ServiceCheck, {"name": "side"}, "FAIL not registered"),
        (ServiceCheck, {"name": "side", "absent": True}, "PASS not registered"),
        (CommandCheck, RUN, "PASS exited 3"),
        (CommandCheck, {"run": "status"}, "FAIL gave exit status 3, expected exit status 0"),
        (CommandCheck, {"run": "nothing", "stdout_lacks": "x"}, "FAIL gave exit status 127"),
        (CommandCheck, {**RUN, "stdout_equals": "not ready\nv2"}, "PASS exited 3 with the expected output"),
        (CommandCheck, {**RUN, "stdout_equals": ""}, "FAIL gave"),
        (CommandCheck, {**RUN, "stdout_matches": "^v2$", "stderr_matches": "slow"}, "PASS"),
        (CommandCheck, {**RUN, "stdout_matches": "^ready"}, "FAIL gave"),
        (CommandCheck, {**RUN, "stdout_matches": "^$"}, "FAIL gave"),
        (CommandCheck, {**RUN, "stdout_lacks": "not"}, "FAIL gave"),
        (CommandCheck, {**RUN, "stdout_lacks": "slow"}, "PASS"),
        (CommandCheck, {**RUN, "stderr_matches": "v2"}, 'FAIL gave "slow'),
        (CommandCheck, {"run": ["echo", "$(reboot)", "a'b"], "stdout_equals": "$(reboot) a'b"}, "PASS"),
    ],
)
def test_the_line(serve, kind, table, line):
    check = serve(STATUS).check(kind, **table)
    assert f"{check.status} {check.message}".startswith(line)


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("kind", [PropertyCheck, ServiceCheck])
def test_a_broken_query_is_not_absence(serve, kind, how):
    bench = serve()
    bench.break_query(".", how)
    check = bench.check(kind, name="gone", absent=True)
    assert (check.status, check.cause) == ("FAIL", BREAKAGES[how])


def test_a_missing_thing_is_shown_by_the_command_that_looks_for_it(serve):
    bench = serve()
    assert bench.check(ServiceCheck, name="gone").repeat.endswith("shell 'service list'")
    assert bench.check(PropertyCheck, name="gone", equals="1").repeat.endswith("shell getprop")


HIDING = {"hidden_properties": ["vendor."], "properties": {"vendor.mode": "fast"}}


@pytest.mark.parametrize(
    ("table", "as_root"),
    [
        ({"absent": True}, "FAIL"),
        ({"equals": "fast"}, "PASS"),
        ({"equals": "slow", "default": "slow"}, "FAIL"),
        ({"equals": "slow", "if_missing": "n/a"}, "FAIL"),
        ({"name": "vendor.unset", "absent": True}, "PASS"),
        (
            {**TYPE, "equals": "x", "only_if": {"property": "vendor.mode", "equals": "fast", "default": ""}},
            "FAIL",
        ),
    ],
)
def test_a_hidden_property_is_skip_until_root_shows_it(serve, table, as_root):
    bench, table = serve(HIDING), {"name": "vendor.mode"} | table
    line = bench.check(PropertyCheck, **table)
    assert (line.status, line.message.endswith("hidden from the shell; use adb root")) == ("SKIP", True)
    bench.fake.root = True
    assert bench.check(PropertyCheck, **table).status == as_root


def test_python_cannot_take_a_hidden_property_for_an_unset_one(serve):
    device = serve(HIDING).device()
    assert device.getprop("unset") == ""
    with pytest.raises(Unobservable, match=r"vendor\.mode is labelled vendor_default_prop"):
        device.getprop("vendor.mode")


SERVICES = {
    "services": {"quiet": "", "private": "", "secret": ""},
    "unlisted_services": ["quiet", "secret"],
    "hidden_services": ["private", "secret", "never_added"],
}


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


def test_labels_that_the_shell_may_not_read_are_noted(serve):
    bench = serve({"files": {"/vendor/etc/selinux/vendor_service_contexts": {"denied": "read"}}})
    line = bench.check(ServiceCheck, name="gone", absent=True)
    assert (line.status, "may be unable to find gone" in "".join(line.details)) == ("PASS", True)


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize(
    ("kind", "query"),
    [
        (PropertyCheck, "^getprop -Z"),
        (PropertyCheck, "^test -r"),
        (ServiceCheck, "^service check"),
        (ServiceCheck, "service_contexts"),
        (ServiceCheck, "<&3"),
    ],
)
def test_a_broken_proof_of_absence_fails(serve, kind, query, how):
    bench = serve(SERVICES)
    bench.break_query(query, how)
    check = bench.check(kind, name="never_added", absent=True)
    assert (check.status, check.cause) == ("FAIL", BREAKAGES[how])


@pytest.mark.parametrize("how", ["drop", "hang"])
def test_a_command_without_its_exit_status_is_a_failed_query(serve, how):
    bench = serve()
    bench.break_query("true", how)
    assert bench.check(CommandCheck, run="true").cause == BREAKAGES[how]


def test_a_command_that_fails_shows_what_it_printed(serve):
    bench = serve({"commands": [{"run": "check", "stdout": "one\n\ntwo\n", "stderr": "why\n", "status": 1}]})
    assert bench.check(CommandCheck, run="check").details == ["one", "two", "why"]
