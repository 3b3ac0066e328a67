"""Every block of the manual runs against fakes, or is listed here with the reason that it cannot."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from docs.pages import PAGES, Block, blocks, commands
from docs.reader import DEVICE, SCRIPTS, SERIALS, Reader
from support.mini_tree import edit, make_tree
from support.runs import CHECKOUT, Project, open_project, sampled

NOT_RUN = {
    "make demo": ".ci/run runs it",
    "make docs": "test_reference.py checks what it writes",
    ". .venv/bin/activate": "the test sets PATH itself",
    "make test": "it runs this test",
    "LAW_RUNS=600 LAW_SEED=2 make exhaustive ARGS='-k laws'": ".ci/run runs it, with fewer runs",
    "pip install .": "end_to_end/test_packaging.py installs the distribution",
    "examples/mini-tree/walk.sh": "examples/test_mini_tree.py runs it",
    "adbgate fake healthy": "it serves until Ctrl-C; walk.sh runs it",
    "examples/ci/nightly.sh release.toml STORE sidebar=PHONE1,PHONE2 sidebar=CAR1": "test_ci_recipes.py",
    "adb start-server": "it would leave a real server running",
    "repo start dev-sidebar frameworks/base system/sepolicy": "it needs a real AOSP tree",
    "adbgate agent run codex": "it needs Codex",
}
FIRST_PAGES = {"README.md", "docs/tutorial.md"}
"""`make test` follows these. The sweep over all other pages is in `make exhaustive`."""
DIAGRAMS = {"docs/design.md"}
"""Pages whose `text` blocks are not a command's output."""

DONE_BY_HAND: dict[str, Callable[[Project], object]] = {
    "flash or install the feature": lambda project: project.device.services.update(new="INew"),
}


def in_the_checkout(project: Project) -> None:
    for name in ("pyproject.toml", "conftest.py"):
        shutil.copy(CHECKOUT / name, project.path)
    (project.path / "verifiers").symlink_to(CHECKOUT / "verifiers")
    (project.path / "docs/schemas").mkdir(parents=True)
    (project.path / ".venv").mkdir()
    (project.path / ".venv/bin").symlink_to(SCRIPTS)


def in_a_tree(project: Project) -> None:
    make_tree(project.path)
    reboot = f"printf 001dhost:transport:{SERIALS[0]}0007reboot:"
    project.write(
        {"cvd.on-start": f"exec 3<>/dev/tcp/127.0.0.1/{project.server.port}; {reboot} >&3; cat <&3"}
    )


def in_an_edited_tree(project: Project) -> None:
    in_a_tree(project)
    edit(project.path)


def in_a_tree_with_no_feature(project: Project) -> None:
    shutil.rmtree(make_tree(project.path) / "features")


PLACES = {
    "README.md": in_the_checkout,
    "CONTRIBUTING.md": in_the_checkout,
    "docs/guides/source-tree.md": in_a_tree_with_no_feature,
    "docs/guides/coding-agent.md": in_a_tree,
    "docs/reference/source-trees.md": in_an_edited_tree,
    "docs/reference/agents.md": in_a_tree,
}


def read(page: str, shown: list[Block], folder: Path) -> None:
    with open_project(folder, *({"extends": str(DEVICE), "serial": serial} for serial in SERIALS)) as project:
        if page in PLACES:
            PLACES[page](project)
        reader = Reader(project)
        for block in shown:
            if block.language == "sh":
                for command, comment in block.commands():
                    if not command:
                        DONE_BY_HAND[comment](project)
                    elif command not in NOT_RUN:
                        reader.run(command, comment)
            elif not (block.language == "text" and page in DIAGRAMS):
                reader.follow(block)
        assert not reader.unused, f"no command reads {reader.unused}"


@pytest.mark.parametrize("page", sampled(filter(blocks, PAGES), *FIRST_PAGES))
def test_a_page_can_be_followed_from_top_to_bottom(page, tmp_path, clock):
    read(page, blocks(page), tmp_path)


def test_each_command_that_is_not_run_is_still_in_the_manual():
    assert set(NOT_RUN) - {command for page in PAGES for command in commands(page)} == set()


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("sh", "adbgate no-such-command\n", "exit 2"),
        ("sh", "adbgate --version   # FAIL\n", "exit 0"),
        ("sh", "ls\n", "list it, with the reason"),
        ("toml", '[[service]]\nname = "none"\n', "FAIL"),
        ("toml", "# verify.toml\n", "no command reads"),
        ("python", "def test_it():\n    assert False, 'it ran'\n", "it ran"),
        ("text", "RESULT PASS\n", "no command printed"),
        ("", "adbgate verify\n", "no way to test"),
    ],
)
def test_a_block_that_is_wrong_or_untested_fails(language, text, words, tmp_path):
    with pytest.raises(AssertionError, match=words):
        read("new.md", [Block(language, text)], tmp_path)


def test_the_design_names_only_files_and_functions_that_exist():
    text = (CHECKOUT / "docs/design.md").read_text()

    def source_of(name):
        package = "plugins" if name.startswith(("adbgate_cli/", "pytest_adbgate/")) else "verifiers/adbgate"
        return (CHECKOUT / package / name).read_text()

    for name in re.findall(r"`([\w/]+\.py)`", text):
        source_of(name)
    steps = re.findall(r"^\| \d+ \| `(\S+)` \| `(\w+)` \|", text, re.MULTILINE)
    assert len(steps) == 17
    assert [
        step for step in steps if not re.search(rf"^(def|class) {step[1]}\b", source_of(step[0]), re.M)
    ] == []
