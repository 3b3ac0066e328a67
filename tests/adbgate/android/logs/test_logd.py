import pytest

from adbgate.android.logs.logd import (
    Counts,
    LogdStart,
    Size,
    parse_counts,
    parse_logd_start,
    parse_oldest,
    parse_sizes,
)
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

TABLE = """\
size/num main               events             crash              Total
Total    123456789012/9876543 2091/14          700/7              123456791803/9876564
Now      900/10                                700/7              1600/17
Logspan  1:02.274                              5.396              1:02.274
"""


def answer(text):
    return Answer(text.encode())


def stat(pid, comm, ticks):
    return f"{pid} ({comm}) S 1 {'0 ' * 17}{ticks} 0 0\n"


def test_statistics_are_read_by_position_since_an_empty_cell_is_blank():
    assert parse_counts(["crash", "main", "events"], answer(TABLE)) == {
        "main": Counts(9876543, 10),
        "events": Counts(14, 0),
        "crash": Counts(7, 7),
    }


def test_one_newline_means_no_statistics():
    assert parse_counts(["crash"], answer("\n")) is None


@pytest.mark.parametrize("text", ["", "failed to read data\n", TABLE[:170], TABLE.replace("crash", "radio")])
def test_other_answers_are_no_statistics(text):
    with pytest.raises(Garbled):
        parse_counts(["crash"], answer(text))


@pytest.mark.parametrize(
    ("row", "size"),
    [
        ("256 KiB (0 B consumed, 0 B readable)", Size(2**18, 0)),
        ("2 MiB (1 MiB consumed, 7 MiB readable)", Size(2**21, 2**20)),
        ("16Mb (2Kb consumed)", Size(2**24, 2**11)),
    ],
)
def test_sizes(row, size):
    assert parse_sizes(["crash"], answer(f"crash: ring buffer is {row}, max entry is 5120 B\n")) == {
        "crash": size
    }


@pytest.mark.parametrize(
    ("size", "wrapped"),
    [(Size(2**18, 2**16), False), (Size(2**18, 200 * 2**10), True), (Size(2**21, 2**20), True)],
)
def test_a_size_in_whole_mebibytes_may_hide_a_full_buffer(size, wrapped):
    assert size.may_have_wrapped == wrapped


@pytest.mark.parametrize(
    ("processes", "start"),
    [
        (stat(9, "logd", 300) + stat(11, "servicemanager", 310), LogdStart(3 * 10**9)),
        (stat(99, "logd", 900) + stat(11, "servicemanager", 310), LogdStart(9 * 10**9, True)),
        ("cpu  1 2 3\nbtime 100\n" + stat(11, "system_server", 310), LogdStart(None)),
    ],
)
def test_a_logd_that_is_younger_than_what_started_after_it_was_restarted(processes, start):
    assert parse_logd_start(answer("50.00 1.00\n" + processes)) == start


@pytest.mark.parametrize("text", ["x" * 28, "short"])
def test_the_oldest_records_are_whole_headers(text):
    with pytest.raises(Garbled):
        parse_oldest(answer(text))
