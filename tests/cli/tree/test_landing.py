import json
import os
import shutil

import pytest

from adbgate_cli.commands.feature import build
from adbgate_cli.tree.deploy.steps import begin_changes
from adbgate_cli.tree.freshness import current_build
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.mark import mark_verified
from adbgate_cli.tree.records import Build, Reference, Verified
from support.mini_tree import JAR, SOURCE, edit, git, make_tree
from support.runs import CHECKOUT

PANEL = "frameworks/base/packages/SystemUI/Panel.java"
UNBUILT = f"{PANEL}: the change is in SystemUI, which `targets` do not build"
APK, POLICY = "/system_ext/priv-app/SystemUI/SystemUI.apk", "/system/etc/selinux/plat_sepolicy.cil"


@pytest.fixture
def feature(tmp_path, monkeypatch):
    monkeypatch.chdir(make_tree(tmp_path.resolve() / "tree"))
    return Feature(tmp_path.resolve() / "tree", "dev-sidebar")


def built(feature, *edited, options=()):
    for path in edited:
        with (feature.root / path).open("a") as file:
            file.write("// edited\n")
    assert build.run(list(options)) == 0
    return Build.load(feature)


def verified(feature, *edited):
    record = built(feature, *edited)
    Reference.of(record, verified=True).save(feature)
    return record


def rewrite(feature, old, new):
    """Returns build.toml as it was."""
    recipe = feature.folder / "build.toml"
    before = recipe.read_text()
    recipe.write_text(before.replace(old, new, 1))
    return before


def artifact(file, device_path=None):
    path = f"out/target/product/vsoc_x86_64{file}"
    return f'[[artifact]]\npath = "{path}"\ndevice_path = "{device_path or file}"\n'


@pytest.mark.parametrize("first", [built, verified])
def test_a_change_that_lands_in_no_artifact_stays_unproven(feature, first):
    first(feature, SOURCE)
    assert built(feature, PANEL).unproven.startswith(UNBUILT)
    git(feature.root / "frameworks/base", "commit", "-am", "Both")
    assert built(feature).unproven.startswith(UNBUILT)


def test_a_commit_is_no_change_and_nor_is_what_is_not_built(feature):
    (feature.root / "frameworks/base/services/link").symlink_to("nowhere")
    (feature.root / SOURCE).unlink()
    assert not verified(feature, "frameworks/base/services/New.java").unproven
    git(feature.root / "frameworks/base", "add", "-A")
    git(feature.root / "frameworks/base", "commit", "-m", "All")
    assert not built(feature).unproven
    assert built(feature, "frameworks/base/README.md").unproven
    recipe = feature.folder / "build.toml"
    recipe.write_text('not_built = ["*.md"]\n' + recipe.read_text())
    assert not built(feature).unproven


def test_a_tree_that_the_first_release_verified_is_the_reference(feature):
    old = built(feature)
    Reference.path(feature).unlink()
    keys = ("id", "finished_at", "full", "config", "sources", "artifacts", "device_paths", "log")
    Build.path(feature).write_text(
        json.dumps({"format_version": 1} | {key: getattr(old, key) for key in keys})
    )
    Verified(build_id=old.id, sources=old.sources, report="").save(feature)
    assert "since the last verified build" in built(feature, "frameworks/base/services/a.kt").unproven


def test_a_change_must_land_whole_and_so_must_its_undoing(feature):
    before = (feature.root / PANEL).read_text()
    assert built(feature, SOURCE, PANEL).unproven.startswith(UNBUILT)
    rewrite(feature, '["services"]', '["services", "SystemUI"]')
    assert f"no [[artifact]] has the device_path {APK}" in built(feature).unproven
    without_it = rewrite(feature, "[[artifact]]", artifact("/module-info.json", APK) + "[[artifact]]")
    assert f"for {APK} must have the path" in built(feature).unproven
    rewrite(feature, "/module-info.json", APK)
    assert list(verified(feature).carriers) == [APK, "/system/framework/services.jar"]
    (feature.root / PANEL).write_text(before)
    (feature.folder / "build.toml").write_text(without_it)
    assert f"no [[artifact]] has the device_path {APK}" in built(feature, SOURCE).unproven


def test_a_change_that_was_deployed_and_undone_must_leave_the_device(feature):
    verified(feature)
    without_it = rewrite(feature, '["services"]', '["services", "SystemUI"]')
    rewrite(feature, "[[artifact]]", artifact(APK) + "[[artifact]]")
    begin_changes(feature, built(feature, PANEL))
    git(feature.root / "frameworks/base", "checkout", ".")
    with_it = rewrite(feature, (feature.folder / "build.toml").read_text(), without_it)
    assert built(feature, SOURCE).unproven.startswith(UNBUILT)
    rewrite(feature, without_it, with_it)
    mark_verified(feature, built(feature), feature.root)
    rewrite(feature, with_it, without_it)
    record = built(feature)
    assert (record.unproven, record.kept) == ("", {})


def test_a_verified_change_is_not_taken_for_a_stale_file_that_is_pushed_over_it(feature):
    rewrite(feature, "[[artifact]]", artifact(APK) + "[[artifact]]")
    without_its_target = rewrite(feature, '["services"]', '["services", "SystemUI"]')
    record = verified(feature, PANEL)
    (feature.folder / "build.toml").write_text(without_its_target)
    stale = record.file(feature, next(iter(record.artifacts)))
    os.utime(stale, (0, 0))
    assert not built(feature).unproven
    stale.write_text("of other sources")
    os.utime(stale, (0, 0))
    assert built(feature).unproven.startswith(UNBUILT)


def test_a_file_that_its_module_is_not_made_from_is_unproven(feature):
    rewrite(feature, "[[artifact]]", artifact(APK) + "[[artifact]]")
    rewrite(feature, '["services"]', '["services", "SystemUI"]')
    verified(feature)
    unproven = built(feature, SOURCE, "frameworks/base/packages/SystemUI/Panel.kt").unproven
    assert f"Panel.kt: it changed since the last verified build, and {APK} did not" in unproven


def test_without_module_info_only_a_copy_of_the_file_itself_is_proven(feature):
    envsetup = feature.root / "build/envsetup.sh"
    copying = "_install system/etc/a.rc frameworks/base/a.rc"
    envsetup.write_text(
        envsetup.read_text().replace("_install module-info.json build/module-info.json", copying)
    )
    rewrite(feature, "[[artifact]]", artifact("/system/etc/a.rc") + "[[artifact]]")
    assert not built(feature, "frameworks/base/a.rc").unproven
    assert "`m module-info`" in built(feature, SOURCE).unproven
    git(feature.root / "frameworks/base", "checkout", ".")
    rewrite(feature, '"/system/etc/a.rc"', '"/system/a.rc"')
    assert built(feature).unproven.startswith("frameworks/base/a.rc: ")


def test_a_file_that_is_only_newer_than_the_change_is_not_built(feature):
    rewrite(feature, "[[artifact]]", artifact(APK) + "[[artifact]]")
    edit(feature.root, PANEL)
    stale = feature.root / f"out/target/product/vsoc_x86_64{APK}"
    stale.parent.mkdir(parents=True)
    stale.write_text("of the sources before the edit")
    assert built(feature).unproven.startswith(UNBUILT)


def test_a_goal_builds_what_it_writes_and_may_then_leave_it_alone(feature):
    rewrite(feature, "[[artifact]]", artifact(APK) + "[[artifact]]")
    rewrite(feature, '["services"]', '["systemextimage"]')
    envsetup = feature.root / "build/envsetup.sh"
    idle = envsetup.read_text()
    envsetup.write_text(idle.replace('*" SystemUI "*', '*" systemextimage "*'))
    assert not built(feature, PANEL).unproven
    envsetup.write_text(idle)
    assert not built(feature).unproven
    assert built(feature, PANEL).unproven.startswith(UNBUILT)


def test_a_full_build_must_make_the_changed_module(feature):
    envsetup = feature.root / "build/envsetup.sh"
    envsetup.write_text(envsetup.read_text().replace(":-SystemUI ", ":-"))
    assert f"did not make {APK}: add SystemUI" in built(feature, SOURCE, PANEL, options=["--full"]).unproven


def test_a_policy_needs_a_full_image_and_then_pushes_may_go_on(feature):
    unowned = "frameworks/base/product.mk"
    assert "Use `adbgate feature build --full`" in built(feature, "system/sepolicy/sidebar.te").unproven
    image = built(feature, unowned, options=["--full"])
    assert (image.unproven, list(image.carriers), image.kept) == ("", [POLICY], {})
    assert built(feature, SOURCE).unproven
    Reference.of(image, verified=True).save(feature)
    for _ in range(2):
        pushed = verified(feature, SOURCE)
        assert (pushed.unproven, pushed.kept[POLICY]) == ("", image.image_files[POLICY])
        assert pushed.landed[unowned].items() <= image.image_files.items()
    rewrite(feature, "[[artifact]]", artifact(POLICY) + "[[artifact]]")
    assert f"{POLICY} cannot be pushed" in built(feature).unproven


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({}, ""),
        ({"warnings": ["A.java: the change is in B"]}, "A.java: the change is in B. Run"),
        ({"device_paths": {"out/a": POLICY}}, f"{POLICY} cannot be pushed"),
        ({"device_paths": {"out/a": POLICY}, "full": True}, ""),
    ],
)
def test_what_an_earlier_release_let_pass_is_unproven(tmp_path, changes, why):
    feature = Feature(tmp_path, "dev-sidebar")
    feature.state.mkdir(parents=True)
    stored = json.loads((CHECKOUT / "tests/formats/v2/tree/build.json").read_text())
    Build.path(feature).write_text(json.dumps(stored | changes))
    unproven = Build.load(feature).unproven
    assert unproven.startswith(why) if why else not unproven


def test_out_stands_for_an_out_dir_outside_the_tree(feature, tmp_path, monkeypatch):
    built(feature)
    monkeypatch.setenv("OUT_DIR", str(tmp_path / "disk"))
    record = built(feature, SOURCE, options=["--full"])
    assert record.file(feature, JAR).is_relative_to(tmp_path / "disk")
    monkeypatch.delenv("OUT_DIR")
    shutil.rmtree(feature.root / "out")
    assert current_build(feature) == record


def test_old_logs_are_pruned(feature):
    logs = feature.state / "logs"
    logs.mkdir(parents=True)
    for day in range(10, 40):
        (logs / f"build-202001{day}.log").touch()
    log = feature.root / built(feature).log
    assert sorted(logs.iterdir()) == [*(logs / f"build-202001{day}.log" for day in range(21, 40)), log]


@pytest.mark.parametrize("is_listed", [True, False])
def test_an_edit_that_changes_no_artifact_is_shown_only_in_a_listed_source(feature, is_listed):
    edit(feature.root, "build/envsetup.sh", 'cat() { sed "/^[/][/]/d" "$@"; }\n')  # It drops comments.
    info = feature.root / "build/module-info.json"
    modules = json.loads(info.read_text())
    modules["services"]["srcs"] = [SOURCE] * is_listed
    info.write_text(json.dumps(modules))
    before, after = verified(feature), built(feature, SOURCE)
    assert (after.artifacts, after.unproven == "") == (before.artifacts, is_listed)
