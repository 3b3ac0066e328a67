import re

import pytest

from adbgate import Answer, Garbled, Unobservable
from adbgate.android.unlisted_packages import parse_libraries
from adbgate.model.record import Status
from adbgate.spec.kinds.package import PackageCheck
from support.fakes import BREAKAGES

LIBRARY = "org.example.engine"


@pytest.mark.parametrize("android", [12, 16])
@pytest.mark.parametrize(("name", "remedy"), [(LIBRARY, "[[file]]"), ("com.android.art", "[[apex]]")])
def test_a_library_or_an_apex_is_neither_absent_nor_missing(serve, android, name, remedy):
    bench = serve({"android": android, "packages": {LIBRARY: {"static_library": True}}})
    for table in ({"absent": True}, {"if_missing": "n/a"}, {}):
        result = bench.check(PackageCheck, name=name, **table)
        assert (result.status, remedy in result.message) == (Status.SKIP, True)
    with pytest.raises(Unobservable, match=re.escape(remedy)):
        bench.device().package(name)
    assert bench.check(PackageCheck, name="org.example.gone", absent=True).status is Status.PASS
    assert bench.check(PackageCheck, name="org.example.gone").status is Status.FAIL


@pytest.mark.parametrize("android", [12, 16])
def test_a_system_app_that_is_hidden_until_it_is_installed_is_not_absent(serve, android):
    bench = serve({"android": android, "packages": {"org.carrier": {"hidden_until_installed": True}}})
    assert bench.check(PackageCheck, name="org.carrier", absent=True).status is Status.SKIP
    assert not bench.device().package("org.carrier").installed


def test_a_library_is_known_by_its_packages_name():
    dump = b"""Libraries:
  ext ->  (jar) /system/framework/ext.jar
  engine version=7 ->  (apk) org.example.engine_7
  org.example.sdk ->  (apk) org.example.sdk_2
"""
    assert parse_libraries(Answer(dump)) == {
        f"{LIBRARY}_7": LIBRARY,
        "org.example.sdk_2": "org.example.sdk_2",
    }
    for broken in (dump[:-3], dump + b"  other\n", b""):
        with pytest.raises(Garbled):
            parse_libraries(Answer(broken))


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("question", ["--apex-only", "--match-libraries", " -a$", "package libraries"])
def test_a_list_that_breaks_proves_no_absence(serve, question, how):
    bench = serve({"android": 12})
    bench.break_query(question, how)
    result = bench.check(PackageCheck, name="org.example.gone", absent=True)
    assert (result.status, result.cause) == (Status.FAIL, BREAKAGES[how])
