import shutil

import pytest

from adbgate._util.refusal import Refused
from adbgate.spec.loading import load_spec
from support.runs import CHECKOUT
from support.specs_on_fakes import lines_of

EXAMPLE = CHECKOUT / "examples/own-kind"


def test_one_file_is_a_whole_kind_and_part_of_the_suites_identity(project):
    run = project.verify(f"{EXAMPLE}/verify.toml", f"--fake-device={EXAMPLE}/charged.toml")
    run.ends("PASS").shows("PASS  battery at 85%")
    assert "battery.py" in project.evidence()["suite"]["files"]


def test_the_manual_shows_the_example_as_it_is():
    assert (EXAMPLE / "battery.py").read_text() in (CHECKOUT / "docs/guides/extend.md").read_text()


@pytest.mark.parametrize(("stdout", "cause"), [("  level: 5\\n", "mismatch"), ("", "query_failed")])
def test_a_low_or_garbled_answer_fails(tmp_path, stdout, cause):
    (tmp_path / "p.toml").write_text(f'[[commands]]\nrun = "dumpsys battery"\nstdout = "{stdout}"\n')
    (line,) = lines_of(EXAMPLE / "verify.toml", tmp_path / "p.toml")
    assert (line.status, line.cause) == ("FAIL", cause)


def test_it_acts_unless_it_says_that_it_only_looks():
    assert load_spec(EXAMPLE / "verify.toml").checks[0].acts


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (None, "at_lest: unknown key; did you mean 'at_least'?"),
        ("", "exactly one Kind"),
        ("1/0", "cannot be loaded"),
    ],
)
def test_a_bad_table_or_file_is_refused(tmp_path, source, words):
    shutil.copy(EXAMPLE / "battery.py", tmp_path)
    if source is not None:
        (tmp_path / "battery.py").write_text(source)
    (tmp_path / "v.toml").write_text('kinds = ["battery.py"]\n[[battery]]\nat_lest = 1\n')
    with pytest.raises(Refused) as refusal:
        load_spec(tmp_path / "v.toml")
    assert words in str(refusal.value)
