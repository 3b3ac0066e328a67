"""Which files of today's runs are one."""

import pytest

from adbgate.history.lining_up import files_of, line_up
from adbgate.model.record import CheckFile, Suite
from support import records


def run(suite, *files):
    """Each file is its name in ids, with a leading / if that is from a top, then its label and its text."""
    ran = Suite(name=suite)
    for name, label, text in map(str.split, files):
        ran.check_files[name.lstrip("/")] = CheckFile(label=label, is_from_top=name.startswith("/"))
        ran.own.append(f"{name.lstrip('/')}::test_up")
        ran.files[label] = text
    record = records.passing()
    record.suite = ran
    return files_of(record)


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        (("s", "t.py t.py 1"), ("s", "/s/t.py t.py 2"), {"t.py": "s/t.py"}),
        (("s", "/p/s/t.py t.py 1"), ("s", "/s/t.py t.py 1"), {"p/s/t.py": "s/t.py"}),
        (("t", "/a/t.py t.py 1"), ("t", "/b/t.py t.py 1"), {"a/t.py": "a/t.py"}),
        (("t", "/t.py t.py 1"), ("t", "/b/t.py t.py 2"), {"t.py": "t.py"}),
        (("a", "t.py t.py 1"), ("b", "/b/t.py t.py 1"), {"t.py": "t.py"}),
        (("s", "t.py b/t.py 1"), ("s", "t.py t.py 2", "b/t.py b/t.py 3"), {"t.py": "b/t.py"}),
        (("t", "t.py t.py 1"), ("s", "/a/t.py a/t.py 2", "/b/t.py b/t.py 3"), {"t.py": "t.py"}),
        (
            ("s", "t.py t.py 1", "s/t.py s/t.py 2"),
            ("s", "/s/t.py t.py 1"),
            {"t.py": "s/t.py", "s/t.py": "./s/t.py"},
        ),
    ],
)
def test_a_file_takes_the_name_of_the_one_that_it_must_be(old, new, names):
    assert line_up([run(*new), run(*old)])[run(*old)] == names
