import pytest

from adbgate.spec.kinds.property import PropertyCheck
from support.fakes import BREAKAGES

TYPE = {"name": "ro.build.type"}
HIDING = {"hidden_properties": ["vendor."], "properties": {"vendor.mode": "fast"}}


@pytest.mark.parametrize(
    ("table", "line"),
    [
        ({**TYPE, "equals": "userdebug"}, 'PASS = "userdebug"'),
        ({**TYPE, "matches": "^user"}, 'PASS = "userdebug"'),
        ({**TYPE, "equals": "user"}, 'FAIL = "userdebug", expected "user"'),
        ({**TYPE, "matches": "^eng"}, 'FAIL = "userdebug", expected a match for /^eng/'),
        ({**TYPE, "absent": True}, 'FAIL = "userdebug", but should be absent'),
        ({"name": "a", "matches": "^$"}, "FAIL not set"),
        ({"name": "a", "equals": "1", "if_missing": "skip"}, "SKIP not set"),
        ({"name": "a", "absent": True}, "PASS not set, as expected"),
    ],
)
def test_the_line(serve, table, line):
    check = serve().check(PropertyCheck, **table)
    assert f"{check.status} {check.message}".startswith(line)


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_broken_query_is_not_absence(serve, how):
    bench = serve()
    bench.break_query(".", how)
    check = bench.check(PropertyCheck, name="gone", absent=True)
    assert (check.status, check.cause) == ("FAIL", BREAKAGES[how])


def test_a_missing_property_is_shown_by_the_command_that_looks_for_it(serve):
    assert serve().check(PropertyCheck, name="gone", equals="1").repeat.endswith("shell getprop")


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


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("query", ["^getprop -Z", "^test -r"])
def test_a_broken_proof_of_absence_fails(serve, query, how):
    bench = serve()
    bench.break_query(query, how)
    check = bench.check(PropertyCheck, name="never_added", absent=True)
    assert (check.status, check.cause) == ("FAIL", BREAKAGES[how])
