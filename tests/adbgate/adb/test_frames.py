import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.adb.frames import ShellStream
from adbgate.model.errors import QueryFailed

OUTPUT = st.lists(st.tuples(st.sampled_from([1, 2]), st.binary(max_size=20)), max_size=6)


def framed(*frames):
    return b"".join(struct.pack("<BI", kind, len(payload)) + payload for kind, payload in frames)


@given(OUTPUT, st.integers(0, 255), st.integers(1, 40))
def test_the_answer_is_the_same_however_it_is_chopped(frames, status, size):
    wire, stream = framed(*frames, (3, bytes([status])), (1, b"after the end")), ShellStream()
    for at in range(0, len(wire), size):
        stream.feed(wire[at : at + size])
    assert stream.stdout == b"".join(payload for kind, payload in frames if kind == 1)
    assert stream.stderr == b"".join(payload for kind, payload in frames if kind == 2)
    assert stream.status == status


@given(OUTPUT)
def test_no_part_of_an_answer_has_a_status(frames):
    wire = framed(*frames, (3, b"\0"))
    for length in range(len(wire)):
        stream = ShellStream()
        stream.feed(wire[:length])
        assert stream.status is None


@pytest.mark.parametrize(("kind", "payload"), [(0, b"x"), (4, b""), (3, b""), (3, b"\0\0")])
def test_a_foreign_frame_is_a_failed_query(kind, payload):
    with pytest.raises(QueryFailed, match=rf"^not a shell v2 frame \(id {kind}, length {len(payload)}\)$"):
        ShellStream().feed(framed((kind, payload)))


def test_both_streams_share_a_limit_of_64_mib():
    fits, too_long = ShellStream(), ShellStream()
    fits.feed(framed((2, b"x")) + struct.pack("<BI", 1, 2**26 - 1))
    with pytest.raises(QueryFailed, match=r"^the answer is longer than the limit of 64 MiB$"):
        too_long.feed(framed((2, b"x")) + struct.pack("<BI", 1, 2**26))
