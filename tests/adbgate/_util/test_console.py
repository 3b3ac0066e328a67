import json
import tomllib

import pytest

from adbgate._util.console import without_ci_commands

COMMANDS = ["##[error]x", "###[group]", "##vso[task.complete]", "##teamcity[buildStatus]", "::error::x"]
COMMANDS += [
    "  ::ERROR file=a::x",
    "::stop-commands::t",
    "::add-mask::PASS",
    "a\\n::warning::x",
    ":::error::x",
]


@pytest.mark.parametrize("text", COMMANDS)
def test_a_ci_command_is_broken_up_and_json_and_toml_still_read_it(text):
    shown = without_ci_commands(text)
    assert not any(
        mark in shown.lower() for mark in ("##[", "##vso[", "##team", "::err", "::stop", "::add", "::w")
    )
    assert without_ci_commands(shown) == shown
    quoted = without_ci_commands(json.dumps(text))
    assert json.loads(quoted) == tomllib.loads(f"a = {quoted}")["a"] == text


@pytest.mark.parametrize(
    "text",
    ["## Title", "#00 pc 1 std::error::Error", "test_a.py::error ", "[::1]:5037", "#[derive]", "a::group b"],
)
def test_other_text_is_left_as_it_is(text):
    assert without_ci_commands(text) == text
