"""Package lists and dumps that are nearly right."""

import pytest

from adbgate.android.package_dump import parse_package_dump
from adbgate.android.packages import Package, package, parse_packages
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer

DUMP = """Packages:
  Package [a.b] (1f):
    codePath=/system/app/B
    versionCode=3 minSdk=1
    versionName=null
    flags=[ SYSTEM ]
    User 0: installed=true
"""
LIST = "package:android\npackage:a.b\n"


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


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (Answer(b"package:android x\n"), 'expected "package:NAME"'),
        (Answer(b"package:a\n"), "which every user has$"),
        (Answer(b"", b"no user\n"), "which every user has; exit status 0: no user$"),
    ],
)
def test_a_list_must_be_plain_and_hold_android(answer, why):
    with pytest.raises(Garbled, match=why):
        parse_packages(answer)


@pytest.mark.parametrize(
    ("dump", "why"), [(DUMP, "no permissions for user 10"), (DUMP.replace("a.b", "c"), "another name")]
)
def test_a_dump_of_another_user_or_package_shows_no_grants(answering, dump, why):
    with pytest.raises(Unobservable, match=why):
        _ = package(answering({"pm list": LIST, "dumpsys package": dump}), "a.b", 10).granted


def test_a_package_made_by_hand_has_no_details():
    with pytest.raises(AssertionError, match="is not installed"):
        _ = Package("a.b", 0, installed=True, enabled=True).path


def test_only_a_missing_package_leads_to_a_disabled_neighbour(answering):
    probe = answering({"pm list.* -e$": "package:android\n", "pm list.* 0$": LIST})
    package(probe, "a.b", 0)
    package(probe, "a.bb", 0)
    (lead,) = probe.likely_causes
    assert "a.b" in " ".join(lead(probe))


def test_a_shared_user_is_named_only_at_the_start_of_its_field():
    assert read(DUMP + "    sharedUser=was SharedUserSetting{1f a/1}\n").granted(0) == set()
