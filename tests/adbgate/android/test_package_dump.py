import pytest

from adbgate.android.package_dump import parse_package_dump
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

DUMP = """Packages:
  Package [a.b] (1f):
    codePath=/system/app/B
    versionCode=3 minSdk=1
    versionName=null
    flags=[ SYSTEM ]
    User 0: installed=true
"""
APP = "org.example.app"


def read(text):
    return parse_package_dump(Answer(text.encode()))["a.b"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("codePath", "x"),
        ("versionName", "x"),
        ("flags", "x"),
        ("=3", "=x3"),
        ("User 0", "  User 0"),
        ("(1f):", "(1f): x"),
    ],
)
def test_a_dump_that_lacks_a_part_is_garbled(old, new):
    with pytest.raises(Garbled):
        read(DUMP.replace(old, new))


def test_a_null_version_name_is_none():
    assert (read(DUMP).version_code, read(DUMP).version_name) == (3, None)


def test_a_grant_quoted_inside_a_line_grants_nothing():
    assert read(DUMP + "      note: p.Q: granted=true\n").granted(0) == set()


def test_a_stray_line_does_not_hide_a_later_revocation():
    text = DUMP.replace("    User", "      p.Q: granted=true\n    User") + "stray\n      p.Q: granted=false\n"
    assert read(text).granted(0) == set()


@pytest.mark.parametrize(
    ("folder", "flag", "shadowed"),
    [
        ("/data", "UPDATED_SYSTEM_APP", True),
        ("/data", "SYSTEM", False),
        ("/apex", "UPDATED_SYSTEM_APP", False),
    ],
)
def test_only_an_update_in_data_shadows(folder, flag, shadowed):
    assert read(DUMP.replace("/system", folder).replace("SYSTEM", flag)).shadowed is shadowed


def test_a_shared_user_is_named_only_at_the_start_of_its_field():
    assert read(DUMP + "    sharedUser=was SharedUserSetting{1f a/1}\n").granted(0) == set()


def test_the_python_call(serve):
    bench = serve({"packages": {APP: {"granted": ["p.A"]}}})
    package = bench.device().package(APP)
    assert (package.granted, package.version_code) == ({"p.A"}, 1)
    assert bench.fake.commands.count(f"dumpsys package {APP}") == 1
    with pytest.raises(AssertionError, match="not installed for user 0"):
        _ = bench.device().package("no.such").shadowed
