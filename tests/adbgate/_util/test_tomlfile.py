"""The library and the fake share no code, so each of their readers is held to the same limits."""

import pytest

from adbgate._util.refusal import Refused
from adbgate.spec.loading import load_spec
from adbgate_fake import ProfileError, load_profile

MANY = 200_000
TOO_MUCH = {
    "dotted": ("a." * MANY + "a = 1", "limit of 32 dotted parts"),
    "quoted": ("\"a\" . 'b'." * 50_000 + "a = 1", "limit of 32 dotted parts"),
    "header": ("[" + "a." * 32 + "a]", "limit of 32 dotted parts"),
    "inline": ("x = { " + "a." * MANY + "a = 1 }", "limit of 32 dotted parts"),
    "arrays": ("x = " + "[" * MANY + "]" * MANY, "is nested too deeply"),
    "tables": ("x = " + "{a=" * MANY + "1" + "}" * MANY, "is nested too deeply"),
    "key": ("a" * MANY + " = 1", "limit of 1000 characters"),
    "quoted key": ('"' + "a" * MANY + '" = 1', "unknown key"),
    "number": ("format_version = 0x" + "f" * MANY, "limit of 1000 characters"),
    "open string": ('x = "' + '\\"' * MANY, "is not valid TOML"),
}


@pytest.mark.parametrize("load", [load_spec, load_profile])
@pytest.mark.parametrize("case", TOO_MUCH)
def test_what_is_past_a_limit_is_refused_in_few_words(tmp_path, load, case):
    text, words = TOO_MUCH[case]
    (path := tmp_path / "a.toml").write_text(text)
    with pytest.raises((Refused, ProfileError), match=words) as refusal:
        load(path)
    assert len(str(refusal.value)) < 2000


@pytest.mark.parametrize("load", [load_spec, load_profile])
@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_strings_and_comments_have_no_such_limits(tmp_path, load, quote):
    text = "a." * 100 + "b" * 2000
    (path := tmp_path / "a.toml").write_text(f"# it's {text}\ndescription = {quote}{text}{quote}")
    assert load(path)
