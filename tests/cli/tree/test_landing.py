import json
import shutil

import pytest

from adbgate_cli.commands.feature import build
from adbgate_cli.tree.freshness import current_build
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.modules import Modules
from adbgate_cli.tree.records import Build, Reference, Verified
from support.mini_tree import JAR, SOURCE, git, make_tree

PANEL = "frameworks/base/packages/SystemUI/Panel.java"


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
    Reference.of(built(feature, *edited), verified=True).save(feature)


@pytest.mark.parametrize("first", [built, verified])
def test_a_change_that_lands_in_no_artifact_stays_unproven(feature, first):
    first(feature, SOURCE)
    assert built(feature, PANEL).unproven.startswith(f"{PANEL} changed since")
    git(feature.root / "frameworks/base", "commit", "-am", "Both")
    assert built(feature).unproven.startswith(f"{PANEL} changed since")


def test_a_commit_is_no_change_and_nor_is_what_is_not_built(feature):
    (feature.root / "frameworks/base/link").symlink_to("nowhere")
    (feature.root / PANEL).unlink()
    verified(feature, SOURCE, "frameworks/base/New.java")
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
    assert "since the last verified build" in built(feature, PANEL).unproven


def test_a_change_that_lands_in_part_is_warned_of(feature):
    verified(feature)
    record = built(feature, SOURCE, PANEL)
    assert (record.unproven, record.warnings) == (
        "",
        [f"{PANEL}: the change is in SystemUI, which `targets` do not build"],
    )
    recipe = feature.folder / "build.toml"
    recipe.write_text(recipe.read_text().replace('["services"]', '["services", "SystemUI"]'))
    assert "no [[artifact]] is /system_ext/priv-app/SystemUI" in built(feature).warnings[0]


def test_a_static_library_is_carried_by_what_installs_it(tmp_path):
    product = "/disk/out/target/product/p"
    modules = {
        "core": {"path": ["s/core"]},
        "jar": {
            "path": ["s"],
            "dependencies": ["core"],
            "installed": [f"{product}/system/a.jar", f"{product}/system/oat/a.odex"],
        },
        "tests": {"path": ["s/core"], "dependencies": ["core"], "installed": [f"{product}/testcases/t.apk"]},
        "user": {"path": ["u"], "dependencies": ["jar"], "installed": [f"{product}/system/u"]},
    }
    (tmp_path / "m.json").write_text(json.dumps(modules))
    known = Modules(tmp_path / "m.json")
    assert (known.carriers("s/core/x/A.java"), known.carriers("elsewhere/B.java")) == ({"jar"}, set())
    assert known.installed["jar"] == {("out/target/product/p/system/a.jar", "/system/a.jar")}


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
