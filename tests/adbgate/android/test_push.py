import hashlib

import pytest

from adbgate.android.push import push
from adbgate.model.errors import ActionFailed
from fakes import served

REMOTE = "/data/local/tmp/it's $(here)"
SHA256 = hashlib.sha256(b"abc").hexdigest()


@pytest.fixture
def local(tmp_path):
    (tmp_path / "file").write_bytes(b"abc")
    return tmp_path / "file"


def test_a_file_arrives_whole(local):
    with served() as bench:
        push(bench.probe(), local, REMOTE, SHA256, 10)
        assert bench.fake.profile.files[REMOTE].content == b"abc"


def test_a_copy_that_adbd_accepted_must_still_have_the_hash(local):
    with (
        served({"adb_push": "corrupts"}) as bench,
        pytest.raises(ActionFailed, match=f"the build has {SHA256}"),
    ):
        push(bench.probe(), local, REMOTE, SHA256, 10)
