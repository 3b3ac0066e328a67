import errno
import shutil

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.commands.feature import new
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Start
from adbgate_cli.tree.sources import PROJECT_LIST, sources_of
from adbgate_cli.tree.unlisted import look_at_unlisted, note_start
from support.mini_tree import DAEMON, commit, edit, git, give_upstream, sync

PROJECT = "hardware/panel"
NAMED = f"{PROJECT} changed, which features/dev-sidebar/repos.tsv does not list"
EARLIER = [f"not in repos.tsv, and edited before the work began: {PROJECT}"]


@pytest.fixture
def feature(tree):
    return Feature(tree, "dev-sidebar")


def begin(feature):
    note_start(feature, sources_of(feature), anew=True)


def found(feature):
    unlisted = look_at_unlisted(feature, sources_of(feature))
    return unlisted.objection.partition(". ")[0], unlisted.notes


CHANGES = {
    "an edit": lambda root: edit(root, DAEMON),
    "a new file": lambda root: edit(root, f"{PROJECT}/new.cpp"),
    "a deletion": lambda root: (root / DAEMON).unlink(),
    "a commit": lambda root: (edit(root, DAEMON), commit(root / PROJECT)),
    "a hidden edit": lambda root: (
        git(root / PROJECT, "update-index", "--skip-worktree", "paneld.cpp"),
        edit(root, DAEMON),
    ),
    "a commit that upstream took": lambda root: (
        edit(root, DAEMON),
        commit(root / PROJECT),
        give_upstream(root / PROJECT),
    ),
    "the whole project": lambda root: shutil.rmtree(root / PROJECT),
}


@pytest.mark.parametrize("has_upstream", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_named(feature, change, has_upstream):
    if has_upstream:
        give_upstream(feature.root / PROJECT)
    begin(feature)
    CHANGES[change](feature.root)
    assert found(feature) == (NAMED, [])


def test_the_remedy_works(feature):
    begin(feature)
    edit(feature.root, DAEMON)
    objection = look_at_unlisted(feature, sources_of(feature)).objection
    _, command, _, row, _ = objection.split("`")
    assert command == f"repo start dev-sidebar {PROJECT} --head"
    assert f"Undo the change to {DAEMON}, or" in objection
    edit(feature.folder, "repos.tsv", row.replace("<tab>", "\t"))
    assert (found(feature), PROJECT in sources_of(feature)) == (("", []), True)


@pytest.mark.parametrize("has_upstream", [False, True])
def test_an_earlier_change_is_listed_until_it_changes(feature, has_upstream):
    if has_upstream:
        give_upstream(feature.root / PROJECT)
    edit(feature.root, DAEMON)
    begin(feature)
    assert found(feature) == ("", EARLIER)
    commit(feature.root / PROJECT)
    assert found(feature) == ("", EARLIER)
    git(feature.root / PROJECT, "reset", "--hard", "HEAD~")
    assert found(feature) == (NAMED, [])


def test_a_new_start_forgives_only_what_no_look_has_named(feature):
    begin(feature)
    edit(feature.root, DAEMON)
    begin(feature)
    assert found(feature) == ("", EARLIER)
    earlier = (feature.root / DAEMON).read_text()
    edit(feature.root, DAEMON)
    for _ in range(2):
        assert found(feature) == (NAMED, [])
        begin(feature)
    (feature.root / DAEMON).write_text(earlier)
    assert found(feature) == ("", EARLIER)


def test_what_a_sync_brings_or_takes_needs_no_row(feature):
    give_upstream(feature.root / PROJECT)
    begin(feature)
    sync(feature.root, PROJECT)
    shutil.copytree(feature.root / PROJECT, feature.root / "hardware/new")
    edit(feature.root, PROJECT_LIST, "hardware/new\n")
    assert found(feature) == ("", [])
    shutil.rmtree(feature.root / PROJECT)
    (feature.root / PROJECT_LIST).write_text("hardware/new\n")
    assert found(feature) == ("", [])
    edit(feature.root, "hardware/new/paneld.cpp")
    assert found(feature)[0].startswith("hardware/new changed")


def test_a_reset_is_no_sync_unless_upstream_went_back_too(feature):
    sync(feature.root, PROJECT)
    begin(feature)
    git(feature.root / PROJECT, "reset", "--hard", "HEAD~")
    assert found(feature) == (NAMED, [])
    give_upstream(feature.root / PROJECT, "m/older")
    assert found(feature) == ("", [])


def test_a_project_inside_another_is_no_edit_of_that(feature):
    inner = f"{PROJECT}/inner"
    git(feature.root, "init", inner)
    edit(feature.root, PROJECT_LIST, inner)
    begin(feature)
    assert found(feature) == ("", [])
    edit(feature.root, f"{inner}/new.cpp")
    assert found(feature) == (NAMED.replace(PROJECT, inner), [])


def test_a_full_disk_refuses_a_start_and_hides_no_change(feature, monkeypatch):
    def save(*_):
        raise OSError(errno.ENOSPC, "No space left")

    begin(feature)
    edit(feature.root, DAEMON)
    monkeypatch.setattr(Start, "save", save)
    assert found(feature) == (NAMED, [])
    with pytest.raises(Refused, match=r"start\.json: cannot be written: No space left"):
        begin(feature)


def test_not_built_covers_a_change_that_is_for_no_device(feature):
    begin(feature)
    edit(feature.root, DAEMON)
    recipe = feature.folder / "build.toml"
    recipe.write_text(f'not_built = ["{PROJECT}/*"]\n' + recipe.read_text())
    assert found(feature) == ("", [f"not in repos.tsv, and changed only in files of not_built: {PROJECT}"])


def test_taking_a_row_out_hides_nothing(feature):
    (feature.root / PROJECT_LIST).unlink()
    begin(feature)
    edit(feature.root, "system/sepolicy/sidebar.te")
    (feature.folder / "repos.tsv").write_text("frameworks/base\tdev-sidebar\tThe service\n")
    assert found(feature)[0].startswith("system/sepolicy changed")


def test_the_features_and_a_listed_project_inside_another_are_no_change_of_that(feature):
    for project in ("features", "frameworks"):
        git(feature.root, "init", project)
    (feature.root / PROJECT_LIST).write_bytes(b".\r\nfeatures\r\n\r\nframeworks/\r\nnot/checked/out\r\n")
    begin(feature)
    edit(feature.root)
    edit(feature.folder, "verify.toml", "# edited\n")
    assert found(feature)[0] == ""


def test_with_no_start_every_local_change_is_named(feature):
    assert found(feature) == ("", [])
    edit(feature.root, DAEMON)
    assert found(feature) == (NAMED, [])
    assert "run `adbgate feature build`" in look_at_unlisted(feature, sources_of(feature)).objection
    look_at_unlisted(feature, sources_of(feature), may_begin=True)
    assert found(feature) == ("", EARLIER)


def test_the_work_of_a_new_feature_begins_at_once(tree, monkeypatch):
    monkeypatch.chdir(tree)
    assert new.run(["dev-fan"]) == 0
    edit(tree, DAEMON)
    feature = Feature(tree, "dev-fan")
    assert look_at_unlisted(feature, sources_of(feature), may_begin=True).objection.startswith(PROJECT)


def test_a_project_that_git_cannot_read_is_refused(feature):
    begin(feature)
    (feature.root / PROJECT / ".git/index").write_text("garbage")
    with pytest.raises(Refused, match=f"{PROJECT}: git cannot read it.*`repo sync`"):
        found(feature)
