"""pdb on a terminal, in the child of `adbgate verify`."""

import os
import pty
import select
import subprocess
import time

import pytest

from support.runs import PATIENCE, PYTEST, VERIFY

pytestmark = pytest.mark.exhaustive

FILES = {
    "test_a.py": """
        def test_stops(device):
            breakpoint()
            assert device.service("sidebar")
        def test_fails(device): assert device.service("nope")
    """,
    "stops.py": """
        import adbgate
        class Stops(adbgate.Kind):
            def subject(self): return "stops"
            def check(self, device):
                breakpoint()
                return adbgate.passed(device.shell("echo fine").stdout)
    """,
    "own.toml": 'kinds = ["stops.py"]\n[[stops]]\nid = "own"',
}


def read_until(terminal, words):
    seen, deadline = b"", time.monotonic() + PATIENCE
    while words not in seen:
        assert time.monotonic() < deadline, seen
        if select.select([terminal], [], [], 0.1)[0]:
            seen += os.read(terminal, 4096)
    return seen


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ((*VERIFY, "test_a.py", "-kstops", "--partial", "--fake-device=healthy,healthy"), 0),
        ((*VERIFY, "test_a.py", "-kfails", "--partial", "--pdb", "--fake-device=healthy"), 1),
        ((*PYTEST, "test_a.py", "-kfails", "--partial", "--pdb", "--fake-device=healthy"), 1),
        ((*VERIFY, "own.toml", "--fake-device=healthy"), 0),
    ],
    ids=["breakpoint on a fleet", "--pdb", "plain pytest", "a spec's own kind"],
)
def test_the_prompt_shows_and_can_ask_the_device(project, command, status):
    project.write(FILES)
    ours, theirs = pty.openpty()
    env = {"PATH": os.environ["PATH"], "ADBGATE_LOCK_DIR": os.environ["ADBGATE_LOCK_DIR"]}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, cwd=project.path, env=env, **streams) as process:
        try:
            for _ in range(command[-1].count("healthy")):
                read_until(ours, b"(Pdb) ")
                assert not select.select([ours], [], [], 0.5)[0], "something was drawn over the prompt"
                os.write(ours, b"p device.getprop('ro.build.id')\n")
                assert b"SYNTHETIC" in read_until(ours, b"(Pdb) ")
                os.write(ours, b"c\n")
            read_until(ours, b"RESULT ")
            assert process.wait(PATIENCE) == status
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
