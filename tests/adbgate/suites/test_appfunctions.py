import pytest

from adbgate.run.bundled import BUNDLED
from adbgate.spec.loading import load_spec
from adbgate_fake import bundled_profiles
from support.specs_on_fakes import lines_of

SPEC = BUNDLED["appfunctions"].path
FLAG = "android.app.appfunctions.flags.enable_app_function_manager"
CONFIG = "device_config appfunctions "
BROKEN = {
    "service-missing": ["service app_function", "app functions"],
    "flag-off": [f"flag {FLAG}"],
    "list-error": ["app functions"],
    "bad-cancellation-timeout": [CONFIG + "execute_app_function_cancellation_timeout_millis"],
    "bad-page-size": [CONFIG + "search_app_function_page_size"],
    "bad-metadata-debounce": [CONFIG + "app_function_metadata_change_debounce_ms"],
    "bad-state-debounce": [CONFIG + "app_function_enabled_state_change_debounce_ms"],
    "bad-state-max-debounce": [CONFIG + "app_function_enabled_state_change_max_debounce_ms"],
    "bad-cache-size": [CONFIG + "app_function_allowlist_cache_size"],
}


def not_passing(profile):
    return [(line.status, line.subject) for line in lines_of(SPEC, profile) if line.status != "PASS"]


def test_the_healthy_fake_passes(project):
    project.verify("appfunctions", "--fake-device=appfunctions/healthy").ends("PASS")


def test_a_release_without_the_flag_passes(project):
    project.write({"new.toml": f'extends = "appfunctions/healthy"\n[flags]\n"{FLAG}" = false'})
    run = project.verify("appfunctions", "--fake-device=new.toml").ends("PASS")
    run.shows(f"N/A   flag {FLAG} does not apply: not defined")


def test_each_check_has_a_broken_fake():
    assert {names[0] for names in BROKEN.values()} == {check.name for check in load_spec(SPEC).checks}
    fakes = {name.partition("/")[2] for name in bundled_profiles() if name.startswith("appfunctions/")}
    assert fakes == {"healthy", "no-shell-command", *BROKEN}


@pytest.mark.parametrize("fake", BROKEN)
def test_a_broken_fake_fails_its_own_check(fake):
    assert not_passing(f"appfunctions/{fake}") == [("FAIL", name) for name in BROKEN[fake]]


def test_a_build_without_the_shell_command_skips_the_list():
    assert not_passing("appfunctions/no-shell-command") == [("SKIP", "app functions")]
