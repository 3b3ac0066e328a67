import shutil

import pytest

from adbgate_cli.commands import gate
from adbgate_cli.commands.feature import build
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.mark import lack_of_proof
from adbgate_cli.tree.own_files import suite_labels
from adbgate_cli.tree.records import Build, Deployment, Verified
from adbgate_cli.tree.sources import sources_of
from adbgate_cli.tree.unlisted import look_at_unlisted
from support.mini_tree import DAEMON, PANEL, build_deploy_verify, commit, edit, git, give_upstream, sync
from support.runs import ADBGATE, open_project, sampled

FAN = '[[service]]\nname = "fan"\n'
TEST = "def test_fan(device):\n    assert device.service('fan').registered\n"


@pytest.fixture
def feature(passed_tree, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(passed_tree.path, tmp_path.resolve() / "tree"))
    return Feature(tmp_path.resolve() / "tree", "dev-sidebar")


def lack(feature):
    listed = sources_of(feature)
    return lack_of_proof(feature, listed, look_at_unlisted(feature, listed).sources)


def prepend(file, text):
    file.write_text(text + file.read_text())


def test_a_commit_a_rebase_and_a_rebuild_keep_the_mark(feature):
    first = Build.load(feature)
    commit(feature.root / "frameworks/base")
    git(feature.root / "frameworks/base", "rebase", "--force-rebase", "--root", "--reset-author-date")
    edit(feature.folder, "AGENTS.md")
    assert lack(feature) == ""
    assert build.run([]) == 0
    assert (lack(feature), Deployment.load(feature).build_id) == ("", Build.load(feature).id)
    assert Build.load(feature).id != first.id
    shutil.rmtree(feature.root / "out")
    assert lack(feature) == ""


def test_the_mark_of_a_build_that_an_earlier_release_only_warned_of_does_not_count(feature):
    path = Build.path(feature)
    path.write_text(path.read_text().replace("{", '{"warnings": ["it landed in part"],', 1))
    assert lack(feature).startswith("the build does not prove the change: it landed in part")


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("verify.toml", FAN, "suite has changed since the run: verify.toml"),
        ("fan.toml", FAN, "suite has changed since the run: fan.toml"),
        ("tests/test_fan.py", TEST, "suite has changed since the run: tests/test_fan.py"),
        ("conftest.py", "", "suite has changed since the run: conftest.py"),
        ("tests.py", TEST, "suite has checks that never run: tests.py:1"),
        ("verify.toml", "[[", "the suite cannot be read"),
    ],
)
def test_an_edit_to_the_suite_loses_the_mark_and_the_gate(feature, name, text, why):
    (feature.folder / name).parent.mkdir(exist_ok=True)
    edit(feature.folder, name, text)
    assert lack(feature).startswith(f"the last PASS does not count: {why}")
    if "read" not in why:
        assert gate.run(["report", "--suite=features/dev-sidebar/verify.toml", "--chain"]) == 1


def test_a_sync_of_any_project_loses_the_mark(feature):
    give_upstream(feature.root / "hardware/panel")
    sync(feature.root, "hardware/panel")
    assert lack(feature) == "the last PASS is of other sources in hardware/panel"


REBUILDS = {
    "other artifacts": (lambda f: edit(f.root), False),
    "another mode": (lambda f: edit(f.folder, "build.toml", 'mode = "0600"\n'), False),
    "a file that git ignores": (
        lambda f: edit(
            f.root, "build/envsetup.sh", '_install() { mkdir -p out; date +%N >>"$ANDROID_PRODUCT_OUT/$1"; }'
        ),
        False,
    ),
    "other sources": (
        lambda f: (edit(f.root, PANEL), prepend(f.folder / "build.toml", 'not_built = ["*/Panel.java"]\n')),
        True,
    ),
    "an unlisted project": (lambda f: edit(f.root, DAEMON), True),
}


@pytest.mark.parametrize("change", REBUILDS)
def test_a_rebuild_keeps_only_what_still_holds(feature, change):
    make, is_deployed = REBUILDS[change]
    make(feature)
    assert build.run([]) == 0
    assert (Deployment.load(feature) is not None, Verified.load(feature)) == (is_deployed, None)


def test_an_edit_to_build_toml_loses_the_mark_until_a_build_shows_no_difference(feature):
    edit(feature.folder, "build.toml", "# A remark\n")
    assert lack(feature) == "the last PASS is of another build.toml"
    assert (build.run([]), lack(feature)) == (0, "")


WEAKENED = {
    "a known failure": f'{FAN}id = "fan"\n[[waiver]]\nknown_failure = "fan"\nfails_with = "not registered"\n'
    'reason = "tracked"\nexpires = 2099-01-01\n',
    "a remount": "[[do]]\nroot = true\n[[do]]\nremount = true\n",
    "--tags": '[[service]]\nname = "sidebar"\nid = "again"\ntags = ["quick"]\n',
}


@pytest.mark.parametrize("by", sampled(WEAKENED, "a known failure"))
def test_a_weakened_run_says_why_it_marks_nothing(feature, by):
    edit(feature.folder, "verify.toml", WEAKENED[by])
    with open_project(feature.root) as project:
        run = build_deploy_verify(project, *["--tags=quick"] * (by == "--tags")).ends("PASS")
    assert f"not marked as verified: the run was weakened by {by}" in run.stderr
    assert Verified.load(feature) is None


def test_the_whole_folder_runs_and_a_module_that_it_loads_is_part_of_the_mark(feature):
    with open_project(feature.root) as project:
        test = "import names\ndef test_a(device):\n    assert device.service(names.SERVICE).registered"
        project.write(
            {
                "features/dev-sidebar/more.toml": '[[process]]\nname = "system_server"',
                "features/dev-sidebar/tests/test_a.py": test,
                "features/dev-sidebar/tests/names.py": "SERVICE = 'sidebar'",
            }
        )
        build_deploy_verify(project).ends("PASS")
        files = [check.partition("::")[0] for check in project.evidence()["suite"]["own"]]
    names = ["more.toml", "tests/test_a.py", "verify.toml"]
    assert (sorted(files), lack(feature)) == ([f"features/dev-sidebar/{name}" for name in names], "")
    assert "tests/names.py" in suite_labels(feature)
    edit(feature.folder, "tests/names.py", "\nSERVICE = 'fan'")
    assert "suite has changed since the run: tests/names.py" in lack(feature)


def test_the_chain_sees_an_unlisted_edit_also_once_it_is_undone(feature):
    edit(feature.root, DAEMON)
    with open_project(feature.root) as project:
        run = build_deploy_verify(project).ends("INCOMPLETE")
        run.shows("SKIP  chain: repositories are not all listed: hardware/panel changed")
        git(feature.root / "hardware/panel", "checkout", ".")
        run = project.run(*ADBGATE, "feature", "verify").ends("INCOMPLETE")
        run.shows("SKIP  chain: repositories are not all as built: hardware/panel changed")
