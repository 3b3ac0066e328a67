"""Reports in which an id starts at the folder that the run named, as dbda51b and 79e5bbc wrote them.

Their project is ids.files.json. `folder` ran `checks`, and `lost` did so on a device that was not there.
`file` ran checks/a/test_x.py, and `spec` ran checks/b/verify.toml.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from adbgate.history.gate.attempts import Fleet, Report
from adbgate.reports.stored_report import read_report
from adbgate_cli.commands import compare, gate, history
from support.runs import open_project

HERE = Path(__file__).parent
FILES = json.loads((HERE / "ids.files.json").read_text())
RUNS = {
    "folder": ["checks"],
    "file": ["checks/a/test_x.py", "--waivers=waivers.toml"],
    "spec": ["checks/b/verify.toml"],
    "other-spec": ["checks/a/verify.toml"],
}


@pytest.fixture(params=["v1", "v2"])
def old(request):
    return HERE / request.param / "ids"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """The same project, with today's report of each run. So the stored waivers still match."""
    with open_project(tmp_path_factory.mktemp("team")) as project:
        project.write(FILES)
        for name, words in RUNS.items():
            project.verify(*words, f"--report-dir={name}").ends("PASS")
        yield project


def printed(capsys, command, *words):
    command.run([str(word) for word in words])
    return capsys.readouterr().out


def rows(capsys, *reports):
    """Return how many results each of the user's checks has in the one series of these reports."""
    series = json.loads(printed(capsys, history, "--json", *reports))["series"]
    checks = [check for one in series for check in one["checks"] if not check["id"].startswith("adbgate/")]
    counts = [sum(sum(build.values()) for build in check["by_build"].values()) for check in checks]
    return dict(zip((check["id"] for check in checks), counts, strict=True))


@pytest.mark.parametrize("run", ["folder", "file", "spec"])
def test_old_and_new_gate_together_and_show_no_change(old, team, capsys, run):
    both = [old / run, team.path / run]
    demands = [f"--suite={team.path / RUNS[run][0]}", "--accept=waivers"]
    assert printed(capsys, gate, *both, *demands).endswith("RESULT PASS\n")
    for pair in both, both[::-1]:
        comparison = json.loads(printed(capsys, compare, "--json", *pair))
        assert (comparison["checks"], comparison["regressed"]) == ([], False)
    assert rows(capsys, *both) == dict.fromkeys(team.evidence(run)["suite"]["own"], 2)


def test_a_policy_takes_old_and_new(old, team, capsys):
    cell = '[[require]]\nproduct = "fake_phone"\nsuite = "checks/b/verify.toml"\n'
    team.write({"release.toml": cell})
    lines = printed(capsys, gate, old / "spec", team.path / "spec", f"--policy={team.path / 'release.toml'}")
    assert lines.endswith("RESULT PASS\n")


@pytest.mark.parametrize("products", [None, {"fake_phone"}], ids=["gate", "policy"])
def test_a_new_run_makes_an_old_one_good(old, team, products):
    lost, later = read_report(old / "lost"), read_report(team.path / "folder")
    (device,) = lost.devices
    later.devices[0] = replace(
        later.devices[0], aliases=[device.name], host=device.host, server=device.server
    )
    later.started_at = "2099-01-01T00:00:00+00:00"
    reports = [Report("lost", lost), Report("later", later)]
    assert Fleet(reports, products).made_good[reports[0]] == {device.name: reports[1]}


def test_a_run_of_one_file_lines_up_with_that_file_of_the_folder(old, team, capsys):
    changes = json.loads(printed(capsys, compare, "--json", old / "spec", team.path / "folder"))["checks"]
    assert {change["kind"] for change in changes} == {"added"}
    assert "checks/a/verify.toml::service sidebar" in [change["id"] for change in changes]
    assert "checks/b/verify.toml::service sidebar" not in [change["id"] for change in changes]


def test_history_keeps_two_files_of_one_name_apart(old, team, capsys):
    assert rows(capsys, old / "spec", team.path / "spec", team.path / "other-spec") == {
        "checks/a/verify.toml::service sidebar": 1,
        "checks/b/verify.toml::service sidebar": 2,
        "checks/b/verify.toml::process system_server": 2,
    }


def test_the_origin_tells_that_a_file_of_that_name_is_another(team, capsys, tmp_path):
    stored = shutil.copytree(HERE / "v2/ids/spec", tmp_path / "spec")
    assert rows(capsys, stored, team.path / "other-spec")["checks/a/verify.toml::service sidebar"] == 1
    (stored / ".origin.json").unlink()  # It may now be that file, before an edit.
    assert rows(capsys, stored, team.path / "other-spec")["checks/a/verify.toml::service sidebar"] == 2


def test_an_old_recording_replays(old, team):
    team.verify("checks", f"--replay={old / 'folder/recording.json'}").ends("PASS")


def test_a_table_that_was_named_by_its_typed_text_lines_up(team, capsys):
    stored = HERE / "v2/scenario"
    team.verify(f"{stored}.toml", f"--replay={stored}.recording.json", "--report-dir=typed").ends("PASS")
    assert json.loads(printed(capsys, compare, "--json", stored, team.path / "typed"))["checks"] == []
    assert "scenario.toml::type_text" in rows(capsys, stored)
