import pytest

from adbgate.android.processes import Owner, Process, parse_owners, parse_pids, parse_process_names, pidof
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer
from answers import check_good_answer, why_garbled

PIDS = pidof("x")


def test_a_good_answer_is_read_only_when_it_is_whole():
    check_good_answer(PIDS, "14 9 \n", (14, 9))


@pytest.mark.parametrize("text", ["", "0", "1 x", "1\n2", "1" * 11])
def test_a_bad_answer_is_refused_with_the_reason(text):
    assert why_garbled(PIDS, text) == f'expected process ids, got "{text}"'


def test_only_a_silent_status_1_means_that_no_process_runs():
    assert PIDS.read(Answer(b"", b"", 1)) == ()
    with pytest.raises(Garbled, match=r"^exit status 1: no /proc here$"):
        PIDS.read(Answer(b"", b" no /proc\nhere\n", 1))
    with pytest.raises(Garbled, match=r"^exit status 127$"):
        PIDS.read(Answer(b"", b"", 127))


@pytest.mark.parametrize(
    ("parse", "answer"),
    [
        (parse_pids, Answer(b"7\n", b"", 1)),
        (parse_process_names, Answer(b"1 init\n2 a\n")),
        (parse_process_names, Answer(b"PID S CMD NAME\n1x S init init\n")),
    ],
)
def test_a_nearly_right_answer_is_garbled(parse, answer):
    with pytest.raises(Garbled):
        parse(answer)


@pytest.mark.parametrize("name", ["", "-s"])
def test_a_bad_name_is_not_sent(name):
    with pytest.raises(ValueError, match=r"^not a process"):
        pidof(name)


def test_an_owner_keeps_its_pid_and_uid_apart():
    assert parse_owners(Answer(b"PID UID USER LABEL\n7 1000 system\n")) == {7: Owner(7, 1000, "system", None)}


def test_a_process_made_by_hand_has_no_owner():
    with pytest.raises(ValueError, match="not read from a device"):
        _ = Process("a", (7,)).user
