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


def test_the_python_call_notes_the_same_doubt(serve):
    device = serve({"packages": {LIBRARY: {"static_library": True}}}).device()
    assert not device.package(LIBRARY).installed
    assert "as a library" in device.probe.evidence.unobservable[0]


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("question", ["--apex-only", "--match-libraries", " -a$", "list libraries"])
def test_a_list_that_breaks_proves_no_absence(serve, question, how):
    bench = serve({"android": 12})
    bench.break_query(question, how)
    result = bench.check(PackageCheck, name="org.example.gone", absent=True)
    assert (result.status, result.cause) == (Status.FAIL, BREAKAGES[how])
