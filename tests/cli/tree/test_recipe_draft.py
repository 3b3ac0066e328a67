import shutil
import stat
import tomllib

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.commands.feature import build
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.recipe_draft import draft_recipe
from support.mini_tree import JAR, make_tree

APK = "/system_ext/priv-app/SystemUI/SystemUI.apk"
PRODUCT = "out/target/product/vsoc_x86_64"
ARTIFACT = {"path": PRODUCT + APK, "device_path": APK}
OURS = f"""# Ours
lunch = "mine-eng"  # ask Ann
other_products = ["husky"]
targets = [
    "services",  # the service
]

[[artifact]]
path = "{JAR}"
device_path = "/system/framework/services.jar"
mode = "0644"  # as shipped
"""


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    root = make_tree(tmp_path_factory.mktemp("edited"))
    (root / PRODUCT).mkdir(parents=True)
    shutil.copy(root / "build/module-info.json", root / PRODUCT)
    for path in ("frameworks/base/packages/SystemUI/Panel.java", "system/sepolicy/sidebar.te"):
        (root / path).write_text("edited")
    return root


@pytest.fixture
def recipe(edited, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(edited, tmp_path / "tree"))
    return tmp_path / "tree/features/dev-sidebar/build.toml"


def draft_of(recipe):
    return draft_recipe(Feature(recipe.parents[2], "dev-sidebar"))


def test_the_file_is_updated_in_place_and_keeps_all_that_it_had(recipe, tmp_path, capsys):
    shared = tmp_path / "shared.toml"
    shared.write_bytes(OURS.replace("\n", "\r\n").encode("utf-8-sig"))
    shared.chmod(0o640)
    recipe.unlink()
    recipe.symlink_to(shared)
    assert build.run(["--draft", "--write"]) == 0
    said = capsys.readouterr()
    assert f"Added {APK}" in said.out
    assert "sidebar.te: the change is in" in said.err
    assert "build --full" in said.err
    expected = OURS.replace("service\n]", 'service\n    "SystemUI",\n]')
    expected += f'\n[[artifact]]\npath = "{PRODUCT}{APK}"\ndevice_path = "{APK}"\n'
    assert shared.read_bytes() == expected.replace("\n", "\r\n").encode("utf-8-sig")
    assert (recipe.is_symlink(), stat.S_IMODE(shared.stat().st_mode)) == (True, 0o640)
    assert draft_of(recipe)[:2] == (expected, [])


@pytest.mark.parametrize("rest", ["", 'artifact = [{path = "a"}]', '[[artifact]]\npath = "a"\n# The end'])
def test_a_draft_fits_each_way_to_write_the_tables(recipe, rest):
    recipe.write_text(f'lunch = "mine-eng"\n{rest}')
    artifacts = [{"path": "a"}] * bool(rest) + [ARTIFACT]
    assert tomllib.loads(draft_of(recipe).text) == {
        "lunch": "mine-eng",
        "targets": ["SystemUI"],
        "artifact": artifacts,
    }


def test_a_file_that_is_faulty_empty_or_gone_is_refused_with_the_way_back(recipe):
    draft_of(recipe)
    copy, before = recipe.parents[2] / ".adbgate/features/dev-sidebar/build.toml", recipe.read_text()
    for text, why in {f"{before}mode = 644": "mode: should be text", "": f"is empty.*`cp {copy} "}.items():
        recipe.write_text(text)
        with pytest.raises(Refused, match=why):
            draft_of(recipe)
    recipe.unlink()
    with pytest.raises(Refused, match="no such file; `cp "):
        draft_of(recipe)
    assert copy.read_text() == before
