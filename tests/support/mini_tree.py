"""A miniature AOSP tree: real git repositories, and stand-ins for envsetup.sh and cvd."""

import os
import shutil
import subprocess
from pathlib import Path

from support.runs import ADBGATE, CHECKOUT, Project, Run

EXAMPLE = CHECKOUT / "examples/mini-tree"
SOURCE = "frameworks/base/services/Sidebar.java"
PANEL = "frameworks/base/packages/SystemUI/Panel.java"
DAEMON = "hardware/panel/paneld.cpp"
JAR = "out/target/product/vsoc_x86_64/system/framework/services.jar"


def make_tree(root: Path) -> Path:
    """Both repositories are on the branch of the feature `dev-sidebar`."""
    subprocess.run(["sh", EXAMPLE / "make-tree.sh", root], check=True)
    return root


def git(repository: Path, *words: str, **variables: str) -> None:
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    command = ["git", "-C", repository, *identity, *words]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)


def commit(repository: Path) -> None:
    git(repository, "add", "-A")
    git(repository, "commit", "--allow-empty", "-m", "Work")


def give_upstream(repository: Path, name: str = "m/main") -> None:
    """Make the present commit upstream's newest, by default under the name that repo gives it."""
    git(repository, "update-ref", f"refs/remotes/{name}", "HEAD")


def sync(root: Path, project: str) -> None:
    """Bring a new file from upstream into a project that has no change of its own."""
    edit(root, f"{project}/synced.txt")
    git(root / project, "add", "-A")
    git(root / project, "commit", "-m", "Upstream's", GIT_REFLOG_ACTION="pull")
    give_upstream(root / project)


def edit(root: Path, path: str = SOURCE, text: str = "// edited\n") -> None:
    with (root / path).open("a") as file:
        file.write(text)


def build_deploy_verify(project: Project, *options: str) -> Run:
    for step in ("build", "deploy"):
        project.run(*ADBGATE, "feature", step).shows(f"{step.upper()} OK")
    return project.run(*ADBGATE, "feature", "verify", *options)


class PassedTree:
    """A tree before any work, and the same tree once a device has passed `edit(root)`."""

    def __init__(self, project: Project) -> None:
        self.path = make_tree(project.path)
        self.untouched = shutil.copytree(self.path, self.path.with_name("untouched"))
        edit(self.path)
        build_deploy_verify(project, "--report-dir=report").ends("PASS")

    def give_records(self, root: Path) -> Path:
        """Give a copy of `untouched` the records of that PASS, and return its evidence.json."""
        for folder in (".adbgate/features", "report"):
            shutil.copytree(self.path / folder, root / folder, dirs_exist_ok=True)
        return root / "report/evidence.json"
