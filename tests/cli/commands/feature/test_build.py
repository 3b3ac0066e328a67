import hashlib
import os
import select
import signal
import subprocess
import sys

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.commands.feature import build, new, repos
from adbgate_cli.tree.freshness import current_build
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Build
from support.mini_tree import JAR, SOURCE, git, make_tree
from support.runs import PATIENCE

BANNER = "echo '#### build completed successfully ####'"
RECIPE = "features/dev-sidebar/build.toml"


@pytest.fixture
def feature(tmp_path, monkeypatch):
    monkeypatch.chdir(make_tree(tmp_path.resolve() / "a tree"))
    return Feature(tmp_path.resolve() / "a tree", "dev-sidebar")


def append(feature, path, text):
    with (feature.root / path).open("a") as file:
        file.write(text + "\n")


def replace(feature, old, text):
    (feature.root / RECIPE).write_text((feature.root / RECIPE).read_text().replace(old, text))


def test_a_full_build_records_the_image_too(feature):
    assert build.run(["--full"]) == 0
    record = current_build(feature)
    assert list(record.artifacts) == [JAR, "out/target/product/vsoc_x86_64/system.img"]
    assert record.artifacts[JAR] == hashlib.sha256(b"class Sidebar {}\n").hexdigest()
    assert record.device_paths == {JAR: "/system/framework/services.jar"}
    assert "building droid" in (feature.root / record.log).read_text()


def test_values_reach_m_as_they_are(feature, capsys):
    replace(feature, '["services"]', '["$(touch x); *"]')
    assert build.run([]) == 0
    assert "  | [100% 1/1] building $(touch x); *" in capsys.readouterr().out.splitlines()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("m() { :; }", "its log lacks `#### build completed successfully`"),
        (f"m() {{ {BANNER}; return 3; }}", "m exited with status 3"),
        (f"m() {{ {BANNER}; rm {JAR}; }}", f"there is no file {JAR}"),
        (f"m() {{ {BANNER}; : >{JAR}; }}", f"{JAR} is empty"),
        (f"m() {{ {BANNER}; rm .adbgate/features/*/logs/*; }}", "No such file or directory"),
        (f"m() {{ {BANNER}; echo >>{SOURCE}; }}", "changed during the build, in frameworks/base:"),
        (f"m() {{ {BANNER}; cp {SOURCE} x; echo >{SOURCE}; cp x {SOURCE}; }}", f"build, in {SOURCE}:"),
        (f"m() {{ {BANNER}; git -C system/sepolicy checkout --detach; }}", "DETACHED"),
        (f"{BANNER}; exit 0", "build/envsetup.sh exited with status 0"),
        ("lunch() { return 1; }", "lunch exited with status 1"),
        (f"lunch() {{ ANDROID_PRODUCT_OUT=other; }}; m() {{ {BANNER}; }}", "is not in other"),
    ],
)
@pytest.mark.exhaustive
def test_a_missing_proof_fails_despite_an_older_success(feature, capsys, script, reason):
    assert build.run([]) == 0
    append(feature, "build/envsetup.sh", script)
    assert build.run([]) == 1
    assert reason in capsys.readouterr().out.splitlines()[-1]
    with pytest.raises(Refused, match="no successful build: run `adbgate feature build`"):
        current_build(feature)


def test_a_full_build_without_its_image_fails(feature, capsys):
    assert build.run([]) == 0
    append(feature, "build/envsetup.sh", f"m() {{ {BANNER}; }}")
    assert build.run(["--full"]) == 1
    assert capsys.readouterr().out.endswith("no file out/target/product/vsoc_x86_64/system.img\n")


@pytest.mark.parametrize("path", [SOURCE, JAR, RECIPE])
def test_a_later_change_makes_the_build_stale(feature, path):
    assert build.run([]) == 0
    append(feature, path, "# edit")
    with pytest.raises(Refused, match="changed since the build"):
        current_build(feature)


@pytest.mark.parametrize(
    ("old", "text", "reason"),
    [
        ("targets", "target", "did you mean 'targets'"),
        ('"services"', '"-n"', "not an option"),
        ('"services"', "", "needs a target"),
        ('"out/', '"../', "stays inside the tree"),
        ('"/system', '"system', "absolute path"),
    ],
)
def test_a_bad_recipe_is_refused(feature, old, text, reason):
    replace(feature, old, text)
    with pytest.raises(Refused, match=reason):
        build.run([])


def test_a_detached_repository_is_not_built(feature):
    assert repos.run([]) == 0
    git(feature.root / "system/sepolicy", "checkout", "--detach")
    assert repos.run([]) == 1
    with pytest.raises(Refused, match="system/sepolicy: DETACHED"):
        build.run([])
    assert not (feature.root / "out").exists()


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
@pytest.mark.exhaustive
def test_a_signal_ends_the_whole_build_and_frees_the_tree(feature, number, status):
    os.mkfifo("alive")
    alive = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    append(feature, "build/envsetup.sh", f"m() {{ exec 7>alive; sleep 99 & {BANNER}; wait; }}")
    command = [sys.executable, "-m", "adbgate_cli", "feature", "build"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("successfully" in line for line in process.stdout)
            with pytest.raises(Refused, match="a build of this tree is already running"):
                build.run([])
        finally:
            process.send_signal(number)
        assert process.wait(PATIENCE) == status
    assert select.select([alive], [], [], PATIENCE)[0] == [alive]
    os.close(alive)
    assert Build.load(feature) is None
    append(feature, "build/envsetup.sh", "m() { :; }")
    assert build.run([]) == 1


def test_a_new_feature_builds_and_is_never_overwritten(feature):
    assert new.run(["next"]) == 0
    assert sorted(os.listdir("features/next")) == ["AGENTS.md", "build.toml", "repos.tsv", "verify.toml"]
    git(feature.root / "frameworks/base", "checkout", "-b", "next")
    assert build.run([]) == 0
    for args in (["next"], ["../x"], ["a..b"], ["x", "--repo=../y"]):
        with pytest.raises(Refused):
            new.run(args)
    assert sorted(os.listdir("features")) == ["dev-paneld", "dev-sidebar", "next"]
