"""A miniature AOSP tree: real git repositories, and stand-ins for envsetup.sh and cvd."""

import subprocess
from pathlib import Path

from support.runs import CHECKOUT

EXAMPLE = CHECKOUT / "examples/mini-tree"
SOURCE = "frameworks/base/services/Sidebar.java"
JAR = "out/target/product/vsoc_x86_64/system/framework/services.jar"


def make_tree(root: Path) -> Path:
    """Both repositories are on the branch of the feature `dev-sidebar`."""
    subprocess.run(["sh", EXAMPLE / "make-tree.sh", root], check=True)
    return root


def git(repository: Path, *words: str) -> None:
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "-C", repository, *identity, *words], check=True, capture_output=True)
