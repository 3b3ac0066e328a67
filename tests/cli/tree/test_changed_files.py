import os
import shutil
import subprocess
import tracemalloc
from contextlib import chdir

import pytest

from adbgate.reports.folder import ReportFolder
from adbgate_cli.tree.changed_files import changed_since, content_now
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.own_changes import changes_of_the_feature
from adbgate_cli.tree.sources import PROJECT_LIST, sources_of
from adbgate_cli.tree.unlisted import note_start
from support.mini_tree import PANEL, SOURCE, commit, edit, git, give_upstream, sync

BASE = "frameworks/base"


@pytest.fixture
def feature(tree):
    return Feature(tree, "dev-sidebar")


def moment(feature):
    return content_now(feature.root, sources_of(feature))


def changed(feature, old):
    return changed_since(feature.root, old, sources_of(feature))


def test_each_edit_is_named_and_its_commit_is_not(feature):
    base = feature.root / BASE
    odd = os.fsdecode(b"a b\n\xff")
    edits = {
        SOURCE: lambda: edit(feature.root),
        PANEL: (feature.root / PANEL).unlink,
        f"{BASE}/{odd}": lambda: (base / odd).write_text("one"),
        f"{BASE}/link": lambda: (base / "link").symlink_to("nowhere"),
        f"{BASE}/tool": lambda: (base / "tool").touch(0o755),
    }
    first = moment(feature)
    for path, make in edits.items():
        before = moment(feature)
        make()
        after = moment(feature)
        assert changed(feature, before) == [path]
        commit(base)
        assert (changed(feature, before), changed(feature, after)) == ([path], [])
    last = moment(feature)
    for words in (["commit", "--amend", "-m", "Other words"], ["reset", "HEAD~3"], ["add", "-A"]):
        git(base, *words)
        assert (changed(feature, first), changed(feature, last)) == (sorted(edits), [])
    (base / "tool").chmod(0o644)
    assert changed(feature, last) == [f"{BASE}/tool"]


def test_a_commit_through_a_filter_is_no_change(feature):
    (feature.root / BASE / ".gitattributes").write_text("*.java text")
    (feature.root / SOURCE).write_bytes(b"class Sidebar {\r\n}\r\n")
    edited = moment(feature)
    commit(feature.root / BASE)
    assert changed(feature, edited) == []


def test_a_nested_repository_is_looked_into(feature):
    nested, file = feature.root / BASE / "nested", f"{BASE}/nested/file"
    git(feature.root, "init", nested)
    edit(feature.root, file)
    first = moment(feature)
    commit(nested)
    commit(feature.root / BASE)
    second = moment(feature)
    assert changed(feature, first) == []
    edit(feature.root, file)
    assert (changed(feature, first), changed(feature, second)) == ([file], [file])
    shutil.rmtree(nested)
    assert changed(feature, second) == [f"{BASE}/nested"]


def test_a_commit_that_git_has_lost_counts_as_a_change(feature):
    edit(feature.root)
    commit(feature.root / BASE)
    old = moment(feature)
    for words in ("commit --amend -m Other", "reflog expire --expire=now --all", "gc --prune=now"):
        git(feature.root / BASE, *words.split())
    assert changed(feature, old) == [BASE]


def test_a_large_file_is_hashed_in_constant_memory(feature):
    subprocess.run(["truncate", "-s", "32M", feature.root / BASE / "heap.hprof"], check=True)
    tracemalloc.start()
    try:
        edits, peak = moment(feature).edits, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (list(edits), peak < 2**21) == ([f"{BASE}/heap.hprof"], True)


@pytest.mark.parametrize("upstream", [None, "m/main", "origin/main"])
def test_the_features_changes_outlast_a_commit_and_a_push(feature, upstream):
    def own():
        return changes_of_the_feature(feature, sources_of(feature))

    if upstream:
        give_upstream(feature.root / BASE, upstream)
    assert own() == []
    edit(feature.root, PANEL)
    commit(feature.root / BASE)
    git(feature.root / BASE, "update-ref", "refs/remotes/origin/dev/sidebar", "HEAD")
    edit(feature.root)
    assert own() == [PANEL, SOURCE]
    git(feature.root / BASE, "revert", "--no-edit", "HEAD")
    assert own() == [SOURCE]


def test_what_a_sync_brought_is_not_the_features(feature):
    give_upstream(feature.root / BASE)
    sync(feature.root, BASE)
    edit(feature.root)
    assert changes_of_the_feature(feature, sources_of(feature)) == [SOURCE]


def test_a_commit_that_was_pushed_upstream_is_still_the_features(feature):
    give_upstream(feature.root / BASE)
    note_start(feature, sources_of(feature), anew=True)
    for path in (PANEL, SOURCE):
        edit(feature.root, path)
        commit(feature.root / BASE)
    sync(feature.root, BASE)
    assert changes_of_the_feature(feature, sources_of(feature)) == [PANEL, SOURCE]


def test_reports_and_a_project_inside_a_repository_are_not_its_sources(feature):
    first, reports = moment(feature), feature.root / BASE / "reports"
    git(feature.root, "init", f"{BASE}/inner")
    edit(feature.root, PROJECT_LIST, f"{BASE}/inner\n")
    with chdir(feature.root / BASE):
        ReportFolder.create(None)
    (reports / "Report.java").touch()
    assert changed(feature, first) == [f"{BASE}/reports/Report.java"]


def test_an_edit_from_before_the_start_is_no_change_once_it_is_undone(feature):
    edit(feature.root, PANEL)
    note_start(feature, sources_of(feature), anew=True)
    git(feature.root / BASE, "checkout", ".")
    assert changes_of_the_feature(feature, sources_of(feature)) == []
