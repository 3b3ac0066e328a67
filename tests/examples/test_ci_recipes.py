"""The adbgate commands of each recipe, through a shell, against a fake that is named as a device."""

import re
from pathlib import Path

import pytest

from support.runs import CHECKOUT, Project, Run, open_project

pytestmark = pytest.mark.exhaustive

RECIPES = {
    "github-actions.yml": ["verify", "doctor", "summary", "gate"],
    "gitlab-ci.yml": ["verify", "gate", "doctor"],
    "Jenkinsfile": ["verify", "doctor", "gate"],
}


def commands_of(recipe: str) -> dict[str, str]:
    text = (CHECKOUT / "examples/ci" / recipe).read_text()
    found = re.findall(r"^ *(?:run: |- |sh '\S+/)?(adbgate (\w+) [^'\n]*)'?$", text, re.MULTILINE)
    return {name: command for command, name in found}


def step(project: Project, command: str, **changes: str) -> Run:
    env = {
        "PATH": project.search_path,
        "ANDROID_SERIAL": None,
        "SERIALS": project.device.serial,
        "DEVICE_COUNT": "1",
        "FINGERPRINT": project.device.properties["ro.build.fingerprint"],
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    return project.run("sh", "-euc", command, env=env | changes)


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_healthy_device_passes_every_step(project: Project, recipe: str) -> None:
    commands = commands_of(recipe)
    assert list(commands) == RECIPES[recipe]
    for command in commands.values():
        run = step(project, command)
        assert run.status == 0, str(run)
    step(project, commands["gate"], DEVICE_COUNT="2").ends("INCOMPLETE")


def test_a_failure_reaches_the_summary_and_the_gate(tmp_path: Path) -> None:
    commands = commands_of("github-actions.yml")
    with open_project(tmp_path, {"extends": "service-missing"}) as project:
        step(project, commands["summary"]).refused("reports/ci")
        step(project, commands["verify"]).ends("FAIL")
        assert step(project, commands["summary"]).status == 0
        step(project, commands["gate"]).ends("FAIL")
    assert "- **FAIL** `sidebar service not registered`" in (tmp_path / "summary.md").read_text().splitlines()


def test_jenkins_archives_the_attachments_too() -> None:
    """In an Ant pattern, only `**` matches below the first level."""
    text = (CHECKOUT / "examples/ci/Jenkinsfile").read_text()
    [folder] = set(re.findall(r"--report-dir=([\w/]+)", text))
    assert re.findall("artifacts: '(.*)'", text) == [f"{folder}/**"]


def test_the_nightly_script_gates_a_release_and_keeps_its_history(tmp_path: Path) -> None:
    car = {"serial": "car", "properties": {"ro.product.name": "auto"}}
    with open_project(tmp_path, {"serial": "phone"}, car) as project:
        project.write({"r.toml": '[[require]]\nproduct = "fake_phone"\n[[require]]\nproduct = "auto"\n'})
        env = {"PATH": project.search_path}
        night = (str(CHECKOUT / "examples/ci/nightly.sh"), "r.toml", "store", "sidebar=phone", "sidebar=car")
        assert project.run(*night, env=env).status == 0
        del project.device.services["sidebar"]
        run = project.run(*night, env=env).shows("history: 4 runs; 0 damaged", "  failing: sidebar service")
    assert run.status == 1
    assert (tmp_path / "store/latest/release/summary.md").read_text().startswith("## adbgate: FAIL")
