import pytest

from adbgate.model.errors import QueryFailed, QueryTimedOut


def test_a_command_is_kept_with_both_streams_and_its_status(serve):
    bench = serve({"commands": [{"run": "tool", "stdout": "out\n", "stderr": "err\n", "status": 7}]})
    with pytest.raises(QueryFailed) as caught:
        bench.device().shell("tool")
    error, [kept] = caught.value, bench.record().commands
    assert str(error) == "exit status 7: err (`tool` on fake-0)"
    assert (error.stdout, error.stderr, error.exit_code) == ("out\n", "err\n", 7)
    assert (kept.id, kept.status, kept.output_bytes, kept.cut) == ("fake-0#1", 7, 8, False)
    assert (kept.error, kept.counts) == ("exit status 7: err", True)


def test_output_from_before_a_dropped_connection_is_kept_but_is_no_answer(serve):
    bench = serve({"faults": [{"command": "^echo", "kind": "drop", "after_bytes": 8}]})
    with pytest.raises(QueryFailed, match="closed before the command's exit status"):
        bench.device().shell("echo partial", exit_codes=None)
    assert [(kept.stdout, kept.status) for kept in bench.record().commands] == [("par", None)]


def test_a_reset_connection_is_a_failed_query(serve):
    with pytest.raises(QueryFailed, match="the connection"):
        serve({"faults": [{"command": "^true", "kind": "reset"}]}).device().shell("true")


def test_a_query_has_the_runs_deadline_unless_it_has_its_own(serve):
    bench = serve({"faults": [{"command": "^true", "kind": "hang"}]})
    device = bench.device()
    bench.session.options.query_timeout = 0.05
    with pytest.raises(QueryTimedOut, match=r"after 0.05 s"):
        device.shell("true")
    with pytest.raises(QueryTimedOut, match=r"after 0.02 s"):
        device.shell("true", timeout=0.02)


def test_long_output_is_whole_in_the_answer_and_cut_in_the_evidence(serve):
    output = "a" * 16384 + "b" * 100 + "c" * 16384
    bench = serve({"commands": [{"run": "tool", "stdout": output}]})
    assert bench.device().shell("tool").stdout == output
    [kept] = bench.record().commands
    assert (kept.stdout, kept.cut) == (output.replace("b" * 100, "\n[... 100 bytes cut ...]\n"), True)


def test_an_interrupted_query_is_kept_and_not_blamed_on_the_device(serve):
    def interrupt(command):
        raise KeyboardInterrupt

    bench = serve()
    bench.transport.before_send = interrupt
    with pytest.raises(KeyboardInterrupt):
        bench.device().shell("true")
    assert [(kept.error, kept.counts) for kept in bench.record().commands] == [("interrupted", False)]
