import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.clock import BOOT_ID, BOOT_TIME, NOW
from support.short_answers import check_good_answer, read, why_garbled

UUID = "6f1c2a9e-3b7d-4c58-9a10-d2e4f6a8b0c1"


@pytest.mark.parametrize(
    ("query", "text", "value"),
    [
        (BOOT_ID, f"{UUID}\n", UUID),
        (BOOT_TIME, "cpu  1 2\nbtime 17\nprocesses 9\n", 17 * 10**9),
        (NOW, "17.000000005\n", 17 * 10**9 + 5),
    ],
)
def test_a_good_answer_is_read_only_when_it_is_whole(query, text, value):
    check_good_answer(query, text, value)


@pytest.mark.parametrize(
    ("query", "text", "why"),
    [
        *[(BOOT_ID, t, f'expected a boot id, got "{t}"') for t in ("", UUID[1:], UUID.upper(), UUID + "0")],
        *[
            (BOOT_TIME, text, "/proc/stat has no readable btime")
            for text in ("", "btime \n", "btime -1\n", "btime 1 2\n", "btime 1\nbtime 2\n", "btime \u0661\n")
        ],
        *[(NOW, t, f'expected the time in seconds and nanoseconds, got "{t}"') for t in ("17.N", "17.5")],
    ],
)
def test_a_bad_answer_is_refused_with_the_reason(query, text, why):
    assert why_garbled(query, text) == why


@given(st.uuids(), st.integers(0, 2**62), st.integers(0, 10**9 - 1))
def test_ids_and_times_are_read_back(boot, seconds, nanoseconds):
    assert read(BOOT_ID, f"{boot}\n") == str(boot)
    assert read(BOOT_TIME, f"btime {seconds}\n") == seconds * 10**9
    assert read(NOW, f"{seconds}.{nanoseconds:09}\n") == seconds * 10**9 + nanoseconds
