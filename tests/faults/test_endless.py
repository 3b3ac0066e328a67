"""An answer that never ends is a failed query, within 1 GB of address space."""

import pytest

from adbgate._util.background import in_background
from adbgate.adb.live import LARGE_ANSWER
from adbgate.run.bundled import BUNDLED
from faults.capped import CAPPED, MANY_CORES, needs_a_cap
from support.fakes import served
from support.runs import PATIENCE, PYTEST, VERIFY, open_project


@needs_a_cap
@pytest.mark.parametrize("queries", ["^pm list", "."], ids=["one", "all"])
@pytest.mark.parametrize("command", [VERIFY, PYTEST], ids=["verify", "pytest"])
@pytest.mark.cold
@pytest.mark.exhaustive
def test_an_endless_answer_is_a_failed_query(tmp_path, command, queries):
    # The delay keeps every query's thread alive at the same time.
    faults = [{"command": queries, "kind": "endless", "delay": 0.1}]
    with open_project(tmp_path, {"faults": faults}) as project:
        suite = [str(BUNDLED["sidebar"].path)] * (command is PYTEST)
        options = [f"--serial={project.device.serial}", "--report-dir=out"]
        run = project.run(*CAPPED, *command, *suite, *options, env=MANY_CORES).ends("FAIL")
        assert project.reported("out") == "FAIL"
        commands = project.evidence("out")["commands"]
    errors = [command["error"] for command in commands if command["error"]]
    assert len(errors) == (len(commands) if queries == "." else 1), str(run)
    assert set(errors) == {"the answer is longer than the limit of 64 MiB"}, str(run)
    assert all("query failed" in line for line in run.checks if not line.startswith("PASS")), str(run)


def test_large_answers_take_turns_and_all_arrive():
    size = LARGE_ANSWER + 2**20
    with served(query_timeout=PATIENCE) as bench:
        bench.add_fault(command="^echo", kind="error", status=0, stdout="x" * size, stderr="")
        device = bench.device()
        asked = [in_background(lambda: device.shell("echo")) for _ in range(3)]
        assert [len(answer.result(PATIENCE).stdout_bytes) for answer in asked] == [size] * 3
