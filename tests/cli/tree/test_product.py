"""The properties are synthetic, in the shapes that AOSP's build and init give them."""

from types import SimpleNamespace

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.tree.deploy.product import BuiltProduct, built_product
from adbgate_cli.tree.layout import Feature, artifact_file
from adbgate_cli.tree.recipe import Recipe
from support.mini_tree import JAR

PHONE = "aosp_cf_x86_64_phone"
ARM, X86 = "arm64-v8a,armeabi-v7a,armeabi", "x86_64,x86,arm64-v8a"


def system(flavor, abis):
    return {
        "ro.product.system.name": "mainline",
        "ro.build.flavor": f"{flavor}-userdebug",
        "ro.product.cpu.abi": abis.split(",")[0],
        "ro.system.product.cpu.abilist": abis,
    }


def vendor(name, abis):
    return {"ro.product.vendor.name": name, "ro.vendor.product.cpu.abilist": abis}


def image(name, abis):
    return system(name, abis) | vendor(name, abis) | {"ro.product.product.name": name}


def booted(name, abis, properties=None):
    return image(name, abis) | {"ro.product.name": name, "ro.product.cpu.abilist": abis} | (properties or {})


VENDOR_FIRST = {"ro.product.property_source_order": "odm,vendor,product", "ro.product.product.name": "qssi"}
GSI_ON_A_PIXEL = booted("gsi_arm64", ARM, vendor("husky", "arm64-v8a"))


@pytest.mark.parametrize(
    ("built", "device"),
    [
        (image(PHONE, X86), booted(PHONE, X86)),
        (image(PHONE, X86), booted(PHONE, "x86_64")),
        (system(PHONE, X86), booted(PHONE, X86)),
        (vendor("husky", "arm64-v8a"), GSI_ON_A_PIXEL),
        (image("gsi_arm64", ARM), GSI_ON_A_PIXEL),
        (image("gsi_arm64", ARM), GSI_ON_A_PIXEL | {"ro.product.name": "husky"}),
        (image("husky", ARM), booted("husky", ARM, {"ro.product.name": "husky_eea"})),
        (image("taro", ARM) | VENDOR_FIRST, booted("taro", ARM, VENDOR_FIRST)),
        (vendor("husky", f"arm64-v8a-hwasan,{ARM}"), booted("husky", ARM)),
        (vendor("tv", "armeabi-v7a"), booted("tv", "armeabi-v7a", {"ro.product.cpu.abi": "arm64-v8a"})),
        ({"ro.product.system.name": "generic_system"}, booted(PHONE, X86)),
        ({"ro.system.product.cpu.abilist": X86}, booted(PHONE, X86)),
        (image(PHONE, X86), {"ro.product.name": PHONE}),
        (image(PHONE, X86), booted("sibling", "x86_64")),
    ],
)
def test_a_device_that_can_run_the_build_takes_it(built, device):
    assert BuiltProduct(built, ["sibling"]).mismatch(device) is None


@pytest.mark.parametrize(
    ("built", "device", "remedy"),
    [
        (image(PHONE, X86), booted("husky", ARM), "the build's ABI"),
        (image(PHONE, X86), booted("sibling", ARM), "the build's ABI"),
        (image("husky", ARM), booted("sibling", X86), "the build's ABI"),
        (image("sibling", "x86"), booted("sibling", X86), "the build's ABI"),
        ({"ro.system.product.cpu.abilist": X86}, {"ro.product.cpu.abilist": ARM}, "the build's ABI"),
        (image(PHONE, X86), booted("aosp_cf_x86_64_auto", X86), 'add "aosp_cf_x86_64_auto" to'),
        (image("aosp_husky", ARM), booted("husky", ARM), 'add "husky" to'),
        (system("shiba", ARM), booted("husky", ARM), 'add "husky" to'),
        (image("husky", ARM), GSI_ON_A_PIXEL, 'add "gsi_arm64" to'),
        (image("taro", ARM) | VENDOR_FIRST, booted("kona", ARM, VENDOR_FIRST), 'add "kona" to'),
        (image("a", ARM) | {"ro.product.property_source_order": "typo"}, booted("b", ARM), 'add "b" to'),
        (image(PHONE, X86), {"ro.product.cpu.abi": "x86_64"}, "whose `getprop` shows"),
        (image(PHONE, X86), {"ro.product.name": "sibling"}, "whose `getprop` shows"),
    ],
)
def test_any_other_device_is_told_why_not(built, device, remedy):
    assert remedy in BuiltProduct(built, ["sibling"]).mismatch(device)


def read(root, files, artifact=JAR, out_dir="out"):
    for name, text in files.items():
        file = root / out_dir / "target/product" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text)
    build = SimpleNamespace(
        artifacts=[artifact], out_dir=out_dir, file=lambda _, path: artifact_file(root, out_dir, path)
    )
    return built_product(Feature(root, "one"), build, Recipe(lunch=f"{PHONE}-next-eng"))


FILES = {
    "husky/product/etc/build.prop": b"ro.product.product.name=husky\n",
    "vsoc_x86_64/system/build.prop": b"# \xff ro.product.name=x\nimport /a\nro.product.cpu.abi=x86_64\r\n",
    "vsoc_x86_64/system/product/etc/build.prop": b"ro.product.product.name = aosp_cf_x86_64_phone",
}


@pytest.mark.parametrize("artifact", [JAR, "out/soong/.intermediates/services.jar"])
@pytest.mark.parametrize("out_dir", ["out", "../disk"])
def test_the_files_are_those_of_the_builds_own_folder(tmp_path, artifact, out_dir):
    (tmp_path / "tree").mkdir()
    product = read(tmp_path / "tree", FILES, artifact, out_dir)
    assert (str(product), product.notes()) == (f"{PHONE} (x86_64)", [])


def test_a_link_into_the_hosts_files_is_not_followed(tmp_path):
    (tmp_path / "build.prop").write_text("ro.product.name=host\n")
    read(tmp_path / "tree", FILES)
    (tmp_path / "tree/out/target/product/vsoc_x86_64/system/vendor").symlink_to(tmp_path)
    assert read(tmp_path / "tree", {}).name == PHONE


@pytest.mark.parametrize(
    ("text", "lacking"), [(b"", "product and ABI"), (b"ro.product.cpu.abi=x86", "product")]
)
def test_what_no_file_gives_is_said(tmp_path, text, lacking):
    (note,) = read(tmp_path, {"vsoc_x86_64/system/build.prop": text}).notes()
    assert f"no build.prop gives the build's {lacking}, so" in note


def test_a_file_that_cannot_be_read_is_refused(tmp_path):
    with pytest.raises(Refused, match=r"system/build\.prop: cannot be read"):
        read(tmp_path, {"vsoc_x86_64/system/build.prop/a": b""})
