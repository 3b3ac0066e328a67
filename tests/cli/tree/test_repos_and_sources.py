import os
import shutil
import subprocess

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.tree.active import active_feature
from adbgate_cli.tree.layout import Feature, find_root
from adbgate_cli.tree.repos import check_repos, faults
from adbgate_cli.tree.sources import sources_of
from support.mini_tree import SOURCE, git, make_tree

BASE = "frameworks/base"


@pytest.fixture
def feature(tmp_path):
    return Feature(make_tree(tmp_path / "tree"), "dev-sidebar")


def test_the_first_branch_decides_and_only_then_the_file(feature):
    (feature.root / "CURRENT_FEATURE").write_bytes(b"\xef\xbb\xbfother\r\n")
    assert active_feature(feature.root) == feature
    git(feature.root / BASE, "checkout", "-b", "a+b")
    with pytest.raises(Refused, match=r"'a\+b' is not a feature's name"):
        active_feature(feature.root)
    git(feature.root / BASE, "checkout", "--detach")
    assert active_feature(feature.root).name == "other"
    (feature.root / "CURRENT_FEATURE").unlink()
    git(feature.root / "system/sepolicy", "checkout", "--detach")
    with pytest.raises(Refused, match="no feature is active"):
        active_feature(feature.root)


def test_every_row_gets_its_status(feature, tmp_path, monkeypatch):
    git(feature.root / "system/sepolicy", "checkout", "--detach")
    git(tmp_path, "init", "--initial-branch=dev-sidebar", "outside")
    (feature.root / "link").symlink_to(tmp_path / "outside")
    (feature.root / BASE / "broken/.git").mkdir(parents=True)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "outside/.git"))
    expected = {
        BASE: "OK",
        "system/sepolicy": "DRIFT",
        f"{BASE}/services": "MISSING",
        f"{BASE}/broken": "INVALID",
        "../outside": "INVALID",
        str(tmp_path / "outside"): "INVALID",
        "link": "INVALID",
        "nul\0": "INVALID",
    }
    text = "\ufeff# note\r\n\r\n" + "".join(f"{path}\tdev-sidebar\tx\r\n" for path in expected)
    (feature.folder / "repos.tsv").write_text(text + f"{BASE}\tother\tx\n{BASE}\tdev-sidebar\t")
    rows = check_repos(feature)
    assert [row[:2] for row in rows] == [*expected.items(), (BASE, "INVALID"), (BASE, "INVALID")]
    assert str(rows[1]) == "DRIFT   system/sepolicy: DETACHED, expected dev-sidebar"
    assert (not faults(rows[:1]), not faults(rows), not faults([])) == (True, False, False)


def test_each_kind_of_edit_is_a_new_state(feature):
    base, source = feature.root / BASE, feature.root / SOURCE
    odd, link = base / os.fsdecode(b"a b\n\xff"), base / "link"
    git(base, "config", "status.showUntrackedFiles", "no")
    edits = [
        lambda: source.write_text("one"),
        lambda: source.write_text("two"),
        lambda: source.chmod(0o755),
        lambda: odd.write_text("one"),
        lambda: (odd.write_text("two"), git(base, "add", ".")),
        lambda: link.symlink_to("one"),
        lambda: (link.unlink(), link.symlink_to("two")),
        lambda: git(base, "init", "nested"),
        lambda: (base / "nested/file").write_text("one"),
        lambda: git(base, "commit", "-m", "More"),
        lambda: git(base, "update-index", "--assume-unchanged", "services/Sidebar.java"),
        lambda: source.write_text("hidden"),
        source.unlink,
    ]
    states = [sources_of(feature)]
    for edit in edits:
        edit()
        now = sources_of(feature)
        assert now not in states
        states.append(now)


def test_staging_or_touching_is_no_change(feature):
    clean = sources_of(feature)
    os.utime(feature.root / SOURCE, (1, 1))
    assert sources_of(feature) == clean
    (feature.root / BASE / "New.java").write_text("new")
    edited = sources_of(feature)
    git(feature.root / BASE, "add", ".")
    assert sources_of(feature) == edited


def test_an_unreadable_repository_has_no_state(feature):
    (feature.root / BASE / ".git/index").write_text("garbage")
    with pytest.raises(Refused, match="git cannot read it"):
        sources_of(feature)
    shutil.rmtree(feature.root / BASE / ".git")
    with pytest.raises(Refused, match="MISSING frameworks/base"):
        sources_of(feature)


def test_a_branch_with_a_slash_and_a_feature_outside_the_usual_repositories(feature):
    git(feature.root / BASE, "checkout", "-b", "dev/sidebar")
    assert (active_feature(feature.root), faults(check_repos(feature))) == (feature, [])
    git(feature.root / BASE, "checkout", "--detach")
    git(feature.root / "hardware/panel", "checkout", "-b", "dev/paneld")
    with pytest.raises(Refused, match="several features are on their branches: dev-paneld, dev-sidebar"):
        active_feature(feature.root)
    git(feature.root / "system/sepolicy", "checkout", "--detach")
    assert active_feature(feature.root).name == "dev-paneld"


@pytest.mark.parametrize("way", ["--merge", "--apply"])
def test_a_rebase_conflict_is_no_drift(feature, way):
    for branch in (["-b", "upstream"], ["dev-sidebar"]):
        git(feature.root / BASE, "checkout", *branch)
        (feature.root / SOURCE).write_text(branch[-1])
        git(feature.root / BASE, "commit", "-am", "Edit")
    with pytest.raises(subprocess.CalledProcessError):
        git(feature.root / BASE, "rebase", way, "upstream")
    assert str(check_repos(active_feature(feature.root))[0]).endswith("on dev-sidebar, in a rebase")
    assert sources_of(feature)[BASE].count("+") == 1


def test_a_project_with_an_envsetup_is_no_root(feature):
    (feature.root / "vendor/lineage/build").mkdir(parents=True)
    (feature.root / "vendor/lineage/build/envsetup.sh").touch()
    assert find_root(feature.root / "vendor/lineage/build") == feature.root


def test_a_spreadsheets_rows_read_as_clean_ones(feature):
    clean = check_repos(feature)
    rows = [
        '"# Path, feature"\t\t',
        "\t\t",
        f'"{BASE}"\t"dev-sidebar"\t"never closed',
        'system/sepolicy \tdev/sidebar\t"a ""b"""\t',
    ]
    (feature.folder / "repos.tsv").write_text("\r\n".join(rows))
    assert check_repos(feature) == clean
