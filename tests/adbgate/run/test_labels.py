"""Which loaded files are part of a suite, and under which label."""

from pathlib import Path

import pytest

from adbgate.model.record import CHANGED, WRITTEN, Suite
from adbgate.run.loaded import label_of, with_loaded


@pytest.mark.parametrize(
    ("root", "file", "label"),
    [
        ("/srv/job/s", "/srv/job/data/a", "../data/a"),
        ("/srv/job/s", "/opt/golden/a", "/opt/golden/a"),
        ("/srv/job/s", "/opt/lab/token.txt", None),
        ("/srv/job/s", "/srv/job/tokens.json", "../tokens.json"),
        ("/srv/job/s", "/etc/mime.types", None),
        ("/srv/job/s", "/tmp/a", None),
        ("/srv/job/s", "/tmp/a.py", "/tmp/a.py"),
        ("/srv/job/s", "/srv/job/.git/HEAD", None),
        ("/srv/job/s", "/srv/job/s/.hypothesis/a", None),
        ("/tmp/job/s", "/tmp/job/a", "../a"),
        ("/tmp", "/tmp/a", "a"),
        ("/usr/src/app", "/usr/share/zoneinfo/UTC", None),
        ("/var/lib/ci/job/s", "/var/lib/ci/job/a", "../a"),
        ("/home/me/s", "/home/me/data/a", "../data/a"),
        ("/home/me/s", "/home/me/.netrc", None),
        ("/home/me", "/home/me/.config/lab", None),
        ("/home/me/.ci/job/s", "/home/me/.ci/job/a", "../a"),
        ("/home/ci/s", "/home/me/a", "/home/me/a"),
    ],
)
def test_a_label_is_relative_in_the_checkout_and_the_hosts_files_have_none(monkeypatch, root, file, label):
    monkeypatch.setattr("os.path.realpath", str)  # On macOS these folders are links.
    monkeypatch.setenv("HOME", "/home/me")
    monkeypatch.delenv("TMPDIR", raising=False)
    assert label_of(Path(file), Path(root)) == label


def test_the_readings_of_several_processes_add_up():
    readings = [("a", "1"), ("a", "1"), ("b", "1"), ("b", "2"), ("out", "1"), ("out", WRITTEN)]
    listed = [("edited.py", "2"), ("kept.py", WRITTEN), ("kept.py", "1")]
    suite = with_loaded(Suite(files={"edited.py": "1", "kept.py": "1"}), readings + listed)
    assert suite.files == {"edited.py": CHANGED, "kept.py": "1", "a": "1", "b": CHANGED}
    assert suite.loaded == ["a", "b"]
