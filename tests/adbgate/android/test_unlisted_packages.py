import pytest

from adbgate.model.record import Status
from adbgate.spec.kinds.package import PackageCheck
from support.fakes import BREAKAGES

LIBRARY = "org.example.engine"


@pytest.mark.parametrize("android", [12, 16])
@pytest.mark.parametrize(("name", "remedy"), [(LIBRARY, "[[file]]"), ("com.android.art", "[[apex]]")])
def test_a_library_or_an_apex_is_not_absent(serve, android, name, remedy):
    bench = serve({"android": android, "packages": {LIBRARY: {"static_library": True}}})
    result = bench.check(PackageCheck, name=name, absent=True)
    assert (result.status, remedy in result.message) == (Status.SKIP, True)
    assert bench.check(PackageCheck, name="org.example.gone", absent=True).status is Status.PASS


def test_only_a_check_for_absence_asks_for_them(serve):
    bench = serve()
    assert bench.check(PackageCheck, name=LIBRARY).status is Status.FAIL
    assert [command for command in bench.fake.commands if "apex" in command or "libraries" in command] == []


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("question", ["--apex-only", "--match-libraries", " -a$", "list libraries"])
def test_a_list_that_breaks_proves_no_absence(serve, question, how):
    bench = serve({"android": 12})
    bench.break_query(question, how)
    result = bench.check(PackageCheck, name="org.example.gone", absent=True)
    assert (result.status, result.cause) == (Status.FAIL, BREAKAGES[how])
