"""On a synthetic product folder, in the shape that Android 14's build gives one."""

import json

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.tree.carriers import Trace, Tracer
from adbgate_cli.tree.modules import Modules
from adbgate_cli.tree.unpushable import why_unpushable

SERVICES, FRAMEWORK = "/system/framework/services.jar", "/system/framework/framework.jar"
SYSTEM_UI, CAR_UI = "/system_ext/priv-app/SystemUI/SystemUI.apk", "/system/priv-app/CarUI/CarUI.apk"
PANELD, PANELCTL, RC = "/vendor/bin/paneld", "/vendor/bin/panelctl", "/vendor/etc/init/paneld.rc"
LIBRARIES = ["/system/lib/libdraw.so", "/system/lib64/libdraw.so"]
APEX, POLICY = "/system/apex/com.android.media.capex", "/system/etc/selinux/plat_sepolicy.cil"


def module(kind, folder, *files, **keys):
    return {"class": [kind], "path": [folder], "installed": [f"/o/target/product/p{f}" for f in files]} | keys


BOTH = module("", "both", "/system/lib/libboth.so") | {"class": ["SHARED_LIBRARIES", "STATIC_LIBRARIES"]}
MODULES = {
    "services": module(
        "JAVA_LIBRARIES", "base/services", SERVICES, "/system/framework/oat/x86/services.odex"
    ),
    "services.core": module("JAVA_LIBRARIES", "base/services/core"),
    "gps.conf": module("ETC", "base/services/core", "/system/etc/gps.conf"),
    "ServicesTests": module("APPS", "base/services/tests", "/testcases/ServicesTests/t.apk"),
    "framework-minus-apex": module("JAVA_LIBRARIES", "base", FRAMEWORK),
    "events": module("JAVA_LIBRARIES", "base/core/java"),
    "SettingsLib": module("JAVA_LIBRARIES", "base/SettingsLib"),
    "SystemUI-core": module("JAVA_LIBRARIES", "base/SystemUI"),
    "SystemUI": module("APPS", "base/SystemUI", SYSTEM_UI),
    "SystemUI-tests": module("JAVA_LIBRARIES", "base/SystemUI"),
    "SystemUITests": module("APPS", "base/SystemUI", tags=["tests"]),
    "CarUI": module("APPS", "car", CAR_UI),
    "paneld": module("EXECUTABLES", "panel", PANELD, RC, "/vendor/bin/link", static_dependencies=["libio"]),
    "panelctl": module("EXECUTABLES", "panel", PANELCTL, dependencies=["libdraw", "libio"]),
    "libboth": BOTH,
    "linker": module("EXECUTABLES", "linker", "/system/bin/bootstrap/linker64"),
    "statd": module("EXECUTABLES", "statd", "/system/bin/statd", dependencies=["libboth"], shared_libs=[]),
    "sharedd": module(
        "EXECUTABLES", "sharedd", "/system/bin/sharedd", dependencies=["libboth"], shared_libs=["libboth"]
    ),
    "paneld.recovery": module("EXECUTABLES", "panel", "/recovery/root/system/bin/paneld"),
    "panel_test": module("NATIVE_TESTS", "panel", "/data/nativetest64/panel_test"),
    "libio": module("STATIC_LIBRARIES", "io"),
    "libdraw": module("SHARED_LIBRARIES", "draw", LIBRARIES[1]),
    "libdraw_32": module("SHARED_LIBRARIES", "draw", LIBRARIES[0], module_name="libdraw"),
    "libcodec.com.android.media": module("SHARED_LIBRARIES", "codec", "/apex/com.android.media/lib/c.so"),
    "com.android.media": module("ETC", "media", APEX),
    "hidden_test": module("NATIVE_TESTS", "hidden"),
    "init_first_stage": module("EXECUTABLES", "init", "/ramdisk/init"),
    "fan.ko": module("ETC", "fan", "/vendor_dlkm/lib/modules/fan.ko"),
    "plat_sepolicy.cil": module("ETC", "system/sepolicy", POLICY),
    "aapt2": {"class": ["EXECUTABLES"], "path": ["aapt2"], "installed": ["out/host/linux-x86/bin/aapt2"]},
}
JAVA = {
    "services": {"static_libs": ["services.core"], "dependencies": ["services.core"]},
    "framework-minus-apex": {"srcs": ["base/core/java/os/A.java"]},
    "SystemUI-core": {"srcs": ["base/SystemUI/src/P.kt"], "static_libs": ["SettingsLib"]},
    "SystemUI": {"static_libs": ["SystemUI-core"]},
    "CarUI": {"static_libs": ["SystemUI-core"], "libs": ["services.core"], "dependencies": ["services.core"]},
    "SystemUI-tests": {"srcs": ["base/SystemUI/src/P.kt", "base/SystemUI/tests/PTest.kt"]},
    "SystemUITests": {"static_libs": ["SystemUI-tests"]},
    "host_tool": {"srcs": ["base/services/core/java/Hash.java"]},
}


@pytest.fixture
def product(tmp_path):
    files = [file.partition("/p/")[2] for each in MODULES.values() for file in each["installed"]]
    texts = {
        "out/target/product/p/module-info.json": json.dumps(MODULES),
        "out/target/product/p/.installable_files": " ".join(set(files) - {CAR_UI[1:]}),
        "out/target/product/p/vendor_ramdisk/lib/modules/fan.ko": "",
        "out/target/product/p/vendor/bin/paneld": "",
        "out/soong/module_bp_java_deps.json": json.dumps(JAVA),
        "base/core/java/os/A.java": "",
        "panel/fan/Android.bp": 'cc_binary {\n    name: "fand",\n}',
        "panel/Android.mk": "LOCAL_MODULE := paneld\nLOCAL_MODULE := newd\n",
        "panel/util/Android.bp": 'filegroup {\n    name: "util",\n}',
    }
    for path, text in texts.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    (tmp_path / "out/target/product/p/vendor/bin/link").symlink_to("paneld")
    return tmp_path / "out/target/product/p"


def traced(product, path, pushed=()):
    return Tracer(Modules(product), product.parents[3], pushed).trace(path)


def test_each_file_is_carried_by_what_the_product_installs_of_it(product):
    expected = {
        "base/services/core/java/Sidebar.java": [SERVICES],
        "base/services/core/java/Hash.java": [SERVICES],
        "base/services/core/java/gps.conf": ["/system/etc/gps.conf"],
        "base/core/java/os/A.java": [FRAMEWORK],
        "base/core/java/os/ISidebar.aidl": [FRAMEWORK],
        "base/SystemUI/src/P.kt": [SYSTEM_UI],
        "base/SystemUI/res/values/strings.xml": [SYSTEM_UI],
        "base/SettingsLib/src/L.java": [SYSTEM_UI],
        "panel/paneld.cpp": [PANELD],
        "panel/paneld.rc": [RC],
        "panel/util/shared.cpp": [PANELCTL, PANELD],
        "io/read.cpp": [PANELCTL, PANELD],
        "draw/draw.cpp": LIBRARIES,
        "both/both.cpp": ["/system/bin/statd", "/system/lib/libboth.so"],
        "codec/c.cpp": [APEX],
    }
    found = {path: traced(product, path) for path in expected}
    assert {path: sorted(each.carriers) for path, each in found.items()} == expected
    assert not any(each.unpushable for each in found.values())


def test_a_test_needs_no_carrier(product):
    for path in ("base/services/tests/T.java", "base/SystemUI/tests/PTest.kt", "panel/panel_test.cpp"):
        assert traced(product, path) == Trace()


def test_a_file_with_no_carrier_says_why(product):
    for path, why in {
        "car/Car.java": "does not install CarUI",
        "aapt2/Main.cpp": "no module for a device",
        "hidden/attestation.cpp": "no module for a device",
        "device/device.mk": "no module for a device",
        "panel/panel.mk": "no module for a device",
        "panel/init.panel.rc": "PRODUCT_COPY_FILES",
        "panel/panel.conf": "PRODUCT_COPY_FILES",
        "base/init.rc": "PRODUCT_COPY_FILES",
        "panel/fan/main.cpp": "lacks the module fand",
        "panel/Android.mk": "lacks the module newd",
    }.items():
        assert why in traced(product, path).problem
    assert traced(product, "car/Car.java").left_out
    assert traced(product, "car/Car.java", [CAR_UI]) == Trace({CAR_UI: "CarUI"})


def test_without_soongs_list_a_java_library_goes_only_to_the_module_that_it_is_named_after(product):
    (product.parents[2] / "soong/module_bp_java_deps.json").unlink()
    assert traced(product, "base/services/core/java/Sidebar.java").carriers == {SERVICES: "services"}
    assert traced(product, "base/SystemUI/src/P.kt").carriers == {SYSTEM_UI: "SystemUI"}
    assert traced(product, "base/SettingsLib/src/L.java").problem


def test_a_static_user_does_not_build_the_installed_copy_of_its_library(product):
    known = Modules(product)
    assert ("libboth" in known.built_by(["statd"]), "libboth" in known.built_by(["sharedd"])) == (False, True)


def test_flags_need_a_full_image_where_the_product_stores_them(product):
    assert traced(product, "base/services/flags.aconfig") == Trace({SERVICES: "services"})
    (product / "system/etc/aconfig").mkdir(parents=True)
    (product / "system/etc/aconfig/flag.val").touch()
    assert "only a full build" in traced(product, "base/services/flags.aconfig").unpushable


def test_a_push_cannot_bring_what_the_boot_takes_from_elsewhere(product):
    for path, why in {
        "system/sepolicy/a.te": "precompiled",
        "panel/sepolicy/paneld.te": "precompiled",
        "panel/sepolicy/file_contexts": "precompiled",
        "linker/main.cpp": "runtime APEX",
        "init/a.cpp": "ramdisk",
        "fan/fan.ko": "ramdisk",
    }.items():
        assert why in traced(product, path).unpushable
    unpushable = [
        *("/vendor/etc/selinux/precompiled_sepolicy", "/system/etc/selinux/mapping/34.0.cil"),
        *("/vendor/etc/selinux/vendor_file_contexts", "/vendor/etc/fs_config_files"),
        *("/vendor/etc/fstab.cf.f2fs.hctr2", "/init", "/apex/com.android.art/lib64/libart.so"),
    ]
    pushable = [
        "/system/etc/selinux/plat_service_contexts",
        "/system/bin/init",
        "/vendor/etc/init/a.rc",
        APEX,
    ]
    assert list(filter(why_unpushable, unpushable + pushable)) == unpushable


@pytest.mark.parametrize("text", ["", "[]", '{"a": 1}', '{"a": {"path": [1]}}', '{"a": {"installed": 1}}'])
def test_a_module_info_that_cannot_be_read_is_refused(tmp_path, text):
    (tmp_path / "module-info.json").write_text(text)
    with pytest.raises(Refused, match=r"cannot be read .*`m module-info`"):
        Modules(tmp_path)
