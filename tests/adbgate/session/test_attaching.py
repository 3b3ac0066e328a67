import tempfile
from pathlib import Path

import pytest

from adbgate.session import attaching
from adbgate.session.probe import Listener


class Keeper(Listener):
    def __init__(self):
        self.files, self.left_out = [], []

    def attached(self, device, files, left_out):
        self.files += files
        self.left_out += left_out


@pytest.fixture
def device(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    device = serve().device()
    device.probe.listener = Keeper()
    return device


@pytest.mark.parametrize(
    ("name", "data", "error", "words"),
    [
        (None, "x", TypeError, "name is a str, not NoneType"),
        (" ", "x", ValueError, "needs a name"),
        ("a", {"b": 1}, TypeError, "bytes, text or a pathlib.Path, not dict"),
        ("a", Path("no-such-file"), FileNotFoundError, "cannot attach no-such-file: No such file"),
        ("a", Path(), OSError, "cannot attach .: Not a regular file"),
    ],
)
def test_bad_input_is_an_error(device, name, data, error, words):
    with pytest.raises(error, match=words):
        device.attach(name, data)


def test_past_a_limit_a_file_is_left_out(device, tmp_path, monkeypatch):
    monkeypatch.setattr(attaching, "LARGEST_FILE", 2**20)
    monkeypatch.setattr(attaching, "MOST_FILES", 1)
    for name, size in (("big", 2**20 + 1), ("fits", 2**20), ("late", 1)):
        device.attach(name, bytes(size))
    kept = device.probe.listener
    assert [Path(file.path) for file in kept.files] == list(tmp_path.iterdir())
    assert [file.title for file in kept.files] == ["fits"]
    assert [why[:25] for why in kept.left_out] == ['"big": it is larger than ', '"late": tests have attach']


def test_with_no_room_a_file_is_left_out(device, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    device.attach("a", "x")
    assert device.probe.listener.left_out[0].startswith('"a": it could not be copied to a temporary file')
