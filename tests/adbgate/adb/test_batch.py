import pytest

from adbgate.model.errors import QueryFailed, QueryTimedOut
from adbgate.session.query import ANY_EXIT_CODE, Answer, Query, whole_answer
from adbgate.session.shared_answers import SharedAnswers

COMMANDS = ["echo -n a", "false", "cat /none", "echo d"]
ANSWERS = [
    Answer(b"a"),
    Answer(b"", b"", 1),
    Answer(b"", b"cat: /none: No such file or directory\n", 1),
    Answer(b"d\n"),
]


def outcomes(bench):
    bench.probe()
    queries, answers = [Query(command, whole_answer, ANY_EXIT_CODE) for command in COMMANDS], SharedAnswers()
    answers.fetch_in_batches(bench.session, queries, 1)
    return [answers.reply(bench.session, query, counts=False).result().outcome for query in queries]


def test_each_answer_has_its_own_output_status_and_evidence(serve):
    bench = serve()
    assert outcomes(bench) == ANSWERS
    assert len(bench.fake.round_trips) == 1
    kept = {command.command: command.status for command in bench.record().commands}
    assert kept == dict(zip(COMMANDS, (0, 1, 1, 0), strict=True))


@pytest.mark.parametrize(("kind", "error"), [("hang", QueryTimedOut), ("drop", QueryFailed)])
def test_only_the_command_that_broke_fails_and_it_is_not_tried_again(serve, kind, error):
    bench = serve(query_timeout=1)
    bench.add_fault(command="^cat", kind=kind, times=1)
    first, second, broken, later = outcomes(bench)
    assert ([first, second], isinstance(broken, error)) == (ANSWERS[:2], True)
    assert later == ANSWERS[3]


def test_each_command_has_the_whole_timeout(serve):
    bench = serve(query_timeout=2)
    bench.add_fault(command="^(false|cat|echo d)", kind="delay", delay=0.8)
    assert outcomes(bench) == ANSWERS


def test_the_five_checks_take_twelve_round_trips(project):
    project.verify().ends("PASS")
    assert (len(project.device.round_trips), len(project.evidence()["commands"])) == (12, 23)
