"""An installed adbgate works with no checkout, and with nothing but its declared dependencies."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.packaging

CHECKOUT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
PACKAGES = [CHECKOUT / name for name in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]]
NOT_INHERITED = ("ADBGATE_", "DEMO_", "GIT_", "PIP_", "PYTEST_", "PYTHON")


def run(*command: str | Path, cwd: Path, **extra_env: str) -> str:
    env = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "PIP_CONFIG_FILE": os.devnull, **extra_env}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder: Path) -> str:
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}", cwd=CHECKOUT)
    (built,) = folder.glob("*.whl")
    return str(built)


def git_url(folder: Path) -> str:
    """A repository of the work tree as it is now, so that uncommitted changes are tested too."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    for package in PACKAGES:
        shutil.copytree(package, folder / package.relative_to(CHECKOUT))
    for name in (".gitignore", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, folder)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "Test", cwd=folder
    )
    return f"git+{folder.as_uri()}"


def borrow(requirements: list[str], site: Path) -> None:
    """Links the requirements, and theirs, from the running environment, in place of a download."""
    for requirement in map(Requirement, requirements):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        distribution = metadata.distribution(requirement.name)
        assert requirement.specifier.contains(distribution.version, prereleases=True)
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(distribution.locate_file(name))
        borrow(distribution.requires or [], site)


def install(source: str, prefix: Path) -> Path:
    """Installs into a new environment, and returns its site-packages."""
    venv.create(prefix, symlinks=True)
    # pip and hatchling are visible for this one command. --ignore-installed spares the checkout's install.
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--no-cache-dir"]
    pip = [prefix / "bin/python", "-m", "pip", "install", "--ignore-installed", *options]
    run(*pip, source, cwd=prefix, PYTHONPATH=sysconfig.get_path("purelib"))
    (site,) = prefix.glob("lib/python*/site-packages")
    return site


def files_of(package: Path) -> set[Path]:
    files = (path for path in package.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(package) for path in files if "__pycache__" not in path.parts}


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_is_complete_and_verifies_the_demo_outside_the_checkout(source, tmp_path):
    prefix, elsewhere = tmp_path / "venv", tmp_path / "elsewhere"
    elsewhere.mkdir()
    site = install(source(tmp_path / "source"), prefix)
    (installed,) = metadata.distributions(path=[str(site)])
    borrow(installed.requires, site)

    output = run(prefix / "bin/adbgate", "verify", "--demo", cwd=elsewhere)

    assert output.splitlines()[-2:] == ["SUMMARY PASS=5 FAIL=0 SKIP=0", "RESULT PASS"]
    assert 'content="PASS-FAKE"' in (elsewhere / "reports/latest/report.html").read_text()
    for package in PACKAGES:
        # The install compiled nothing, so bytecode shows that this copy ran.
        assert list((site / package.name).rglob("*.pyc")), f"{package.name} ran from somewhere else"
        assert files_of(site / package.name) == files_of(package)
        assert (site / package.name / "py.typed").is_file()
    assert list((site / "adbgate_fake").rglob("healthy.toml"))
    assert "Apache License" in installed.read_text("licenses/LICENSE")
    assert [(entry.group, entry.name) for entry in installed.entry_points] == [("console_scripts", "adbgate")]
