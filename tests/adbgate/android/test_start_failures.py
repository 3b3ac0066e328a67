import pytest

from adbgate.android.start_failures import of_init_service

LOOPING = {"sys.init.updatable_crashing_process_name": "demod"}
BY_PROPERTY = "init keeps restarting demod: sys.init.updatable_crashing_process_name names it"


def ended(how):
    return {"buffer": "kernel", "tag": "init", "message": f"Service 'demod' (pid 7) {how}"}


@pytest.mark.parametrize(
    ("exits", "diagnosis"),
    [
        ([], [BY_PROPERTY]),
        (["received signal 9"] * 2, [BY_PROPERTY]),
        (["exited with status 1"], ["demod exited with status 1", BY_PROPERTY]),
        (["exited with status 0 oneshot service took 1 s"] * 2, [BY_PROPERTY]),
        (
            ["exited with status 1", "received signal 6"],
            ["init keeps restarting demod: it has ended 2 times, and last received signal 6"],
        ),
    ],
)
def test_a_crash_loop_is_named_once_from_the_log_or_else_from_a_property(serve, exits, diagnosis):
    bench = serve({"properties": LOOPING, "logs": [ended(how) for how in exits]})
    assert of_init_service("demod", bench.probe()) == diagnosis
