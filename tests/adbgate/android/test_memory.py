from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.memory import Memory, memory, parse_meminfo
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer


def test_the_call_gives_the_largest_of_several(serve):
    bench = serve({"pss_kb": {"surfaceflinger": 99_999}})
    bench.add_fault(command="^pidof logd", kind="error", status=0, stdout="212 498 1\n", stderr="")
    assert memory(bench.probe(), "logd") == Memory("logd", 498, 99_999)
    assert memory(bench.probe(), "gone") == Memory("gone", None, None)


@given(st.sampled_from(["TOTAL", "TOTAL PSS"]), st.integers(1, 10**9), st.binary())
def test_the_total_is_read_and_anything_else_is_garbled(label, pss, noise):
    assert parse_meminfo(Answer(f"  {label}: {pss:8}  TOTAL SWAP PSS: 7\n".encode())) == pss
    with suppress(Garbled, Unobservable):
        parse_meminfo(Answer(noise))
