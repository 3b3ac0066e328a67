import os
import subprocess

import pytest

from adbgate_cli.agent.launching import environment_for


@pytest.mark.parametrize(("name", "printed"), [("$HOME/mine.sh", "mine\n"), ("missing.sh", ""), ("", "")])
def test_the_users_own_bash_env_runs_once_under_nested_agents(tmp_path, monkeypatch, name, printed):
    (tmp_path / "mine.sh").write_text("echo mine")
    monkeypatch.setattr(os, "environ", {"PATH": os.defpath, "HOME": str(tmp_path), "BASH_ENV": name})
    for tree in ("one", "one", "another"):
        environment = environment_for(tmp_path / tree)
        monkeypatch.setattr(os, "environ", environment)
        done = subprocess.run(
            ["bash", "-uc", ":"], env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert (done.stdout, done.stderr) == (printed, "")
