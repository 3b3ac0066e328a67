from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adbgate.android.packages import parse_package_dump
from adbgate.model.cause import Cause
from adbgate.model.errors import Garbled
from adbgate.model.record import Status
from adbgate.session.query import Answer
from adbgate.spec.kinds.package import PackageCheck
from support.fakes import BREAKAGES

APP = "org.example.app"
DUMP = """\
Packages:
  Package [a.b] (1f):
    sharedUser=SharedUserSetting{2e a.uid/1000}
    codePath=/data/app/a.b
    versionCode=7 minSdk=34 targetSdk=37
    versionName=7 beta
    flags=[ SYSTEM ]
    requested permissions:
      p.ASKED
    install permissions:
      p.INSTALL: granted=true
      p.INSTALL: granted=false, userId=10
    User 0: installed=true
    User 10: installed=true

Hidden system packages:
  Package [a.b] (3d):
    versionCode=1 minSdk=34 targetSdk=37
    privateFlags=[ PRIVILEGED ]
    install permissions:
      p.OLD: granted=true

Shared users:
  SharedUser [a.uid] (2e):
    User 0:
      runtime permissions:
        p.CAMERA: granted=false, flags=[ USER_SET ]
    User 10:
      runtime permissions:
        p.CAMERA: granted=true, flags=[ USER_SET ]
"""


@pytest.mark.parametrize(
    ("state", "table", "status", "message"),
    [
        ({}, {}, "PASS", "installed for user 0"),
        ({}, {"absent": True}, "FAIL", "installed for user 0, but should be absent"),
        ({"users": [10]}, {}, "FAIL", "not installed for user 0"),
        ({"users": [10]}, {"user": 10}, "PASS", "installed for user 10"),
        ({"users": [10]}, {"absent": True, "user": 0}, "PASS", "not installed for user 0, as expected"),
        ({"users": [10]}, {"enabled": False}, "FAIL", "not installed for user 0"),
        ({"enabled": False}, {"if_missing": "skip"}, "FAIL", "is disabled for user 0, expected enabled"),
        ({"enabled": False}, {"enabled": False}, "PASS", "installed but disabled for user 0"),
        (
            {"enabled": False},
            {"absent": True},
            "FAIL",
            "installed but disabled for user 0, but should be absent",
        ),
        ({}, {"enabled": False}, "FAIL", "is enabled for user 0, expected disabled"),
        ({}, {"version_code": 0}, "FAIL", "has version code 1, expected 0"),
        ({}, {"version_name": "2"}, "FAIL", 'has version name "1.0", expected "2"'),
        (
            {"privileged": False},
            {"privileged": True},
            "FAIL",
            f'is not privileged: it runs from "/system/app/{APP}"',
        ),
        ({"shadowed": True}, {"shadowed": False}, "FAIL", f'is shadowed: it runs from "/data/app/{APP}"'),
        ({"granted": ["p.A"]}, {"granted": ["p.A", "p.B"]}, "FAIL", "is not granted p.B"),
        ({"granted": ["p.A"]}, {"granted": ["p.A"], "shadowed": False}, "PASS", "installed for user 0"),
    ],
)
def test_verdicts(serve, state, table, status, message):
    line = serve({"users": [0, 10], "packages": {APP: state}}).check(PackageCheck, name=APP, **table)
    assert (line.status, line.message) == (Status[status], message)


def test_a_name_alone_needs_no_dump(serve):
    bench = serve()
    bench.check(PackageCheck, name="com.android.sidebar")
    assert sorted(bench.fake.commands) == ["am get-current-user", "pm list packages --user current -e"]


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize(
    ("command", "table"), [("pm list", {"absent": True}), ("dumpsys", {"shadowed": False})]
)
def test_a_broken_query_fails(serve, how, command, table):
    bench = serve()
    bench.break_query(command, how)
    line = bench.check(PackageCheck, name="android", **table)
    assert (line.status, line.cause) == (Status.FAIL, BREAKAGES[how])


@pytest.mark.parametrize(
    ("stdout", "stderr"),
    [
        ("", "Can't find service: package\n"),
        (DUMP, "Error with service 'package' while dumping: DEAD_OBJECT\n"),
        (DUMP + "\n*** SERVICE 'package' DUMP TIMEOUT (10000ms) EXPIRED ***\n", ""),
        ("Unable to find package: a.b\n", ""),
        (DUMP.partition("    install permissions")[0], ""),
        (DUMP.partition("Shared users")[0], ""),
    ],
)
def test_a_bad_dump_with_exit_0_fails(serve, stdout, stderr):
    bench = serve({"packages": {"a.b": {}}})
    bench.add_fault(command="dumpsys", kind="error", status=0, stdout=stdout, stderr=stderr)
    assert bench.check(PackageCheck, name="a.b", privileged=False).cause is Cause.QUERY_FAILED


def test_the_dump_is_read_for_the_live_copy_and_the_user():
    dump = parse_package_dump(Answer(DUMP.encode()))["a.b"]
    assert (dump.version_code, dump.version_name, dump.privileged, dump.shadowed) == (
        7,
        "7 beta",
        False,
        True,
    )
    assert (dump.granted(0), dump.granted(10)) == ({"p.INSTALL"}, {"p.CAMERA"})


@pytest.mark.parametrize("table", [{"name": "-e"}, {"granted": []}, {"absent": True, "enabled": False}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        PackageCheck.model_validate({"name": APP} | table)


@given(st.lists(st.sampled_from(DUMP.splitlines()) | st.text()))
def test_the_parser_gives_a_value_or_garbled(lines):
    with suppress(Garbled):
        assert len(parse_package_dump(Answer("\n".join(lines).encode()))) == 1


@pytest.mark.parametrize("state", [{"hidden": True}, {"users": [10]}])
@pytest.mark.parametrize("table", [{"absent": True}, {"if_missing": "n/a"}])
def test_a_package_that_the_device_still_has_is_not_absent(serve, state, table):
    bench = serve({"android": 14, "users": [0, 10], "packages": {APP: state}})
    line = bench.check(PackageCheck, name=APP, **table)
    assert (line.status, "is hidden, uninstalled for this user only" in line.message) == (Status.SKIP, True)


def test_only_absence_asks_for_the_uninstalled_packages(serve):
    bench = serve({"packages": {APP: {"hidden": True}}})
    assert bench.check(PackageCheck, name=APP).status is Status.FAIL
    assert not any(command.endswith(" -u") for command in bench.fake.commands)
