import gc
import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.fakes import served
from support.mini_tree import PassedTree
from support.runs import Project, open_project

collect_ignore = [] if os.environ.get("ADBGATE_AGENTS") else ["real_agents"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background job ignores these, and so would every run that a test means to interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_collection_finish() -> None:
    """Spare the garbage collector thousands of collected tests, which it would walk again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def lock_folder(monkeypatch) -> Path:
    """Each test's own, since a run reads every journal that it finds there. The first run makes it."""
    folder = Path(os.environ["ADBGATE_LOCK_DIR"], os.urandom(8).hex())
    monkeypatch.setenv("ADBGATE_LOCK_DIR", str(folder))
    return folder


@pytest.fixture(autouse=True)
def cold_starts(request, monkeypatch) -> None:
    """Start each run of a test that is marked `cold` as a new interpreter."""
    monkeypatch.setattr(Project, "cold", request.node.get_closest_marker("cold") is not None)


@pytest.fixture
def serve(clock):
    """`fakes.served`, until the test ends. Waits cost nothing."""
    with ExitStack() as benches:
        yield lambda *profiles, **options: benches.enter_context(served(*profiles, **options))


@pytest.fixture
def project(tmp_path: Path) -> Iterator[Project]:
    with open_project(tmp_path) as opened:
        yield opened


@pytest.fixture(scope="session")
def passed_reports(tmp_path_factory: pytest.TempPathFactory) -> Path:
    with open_project(tmp_path_factory.mktemp("passed")) as earlier:
        earlier.verify().ends("PASS")
    return earlier.path / "reports"


@pytest.fixture
def older_pass(project: Project, passed_reports: Path) -> None:
    """Leaves an earlier run's PASS in `reports/latest` and in `out`."""
    shutil.copytree(passed_reports, project.path / "reports", symlinks=True)
    shutil.copytree(passed_reports / "latest", project.path / "out")
    assert project.reported() == project.reported("out") == "PASS"


@pytest.fixture(scope="session")
def passed_tree(tmp_path_factory: pytest.TempPathFactory) -> PassedTree:
    root = tmp_path_factory.mktemp("passed-tree") / "tree"
    root.mkdir()
    with open_project(root) as earlier:
        return PassedTree(earlier)


@pytest.fixture
def tree(passed_tree: PassedTree, tmp_path: Path) -> Path:
    """The root of a miniature source tree, before any work."""
    return shutil.copytree(passed_tree.untouched, tmp_path.resolve() / "tree")
