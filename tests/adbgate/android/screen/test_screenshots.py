import zlib

import pytest

from adbgate.android.screen.screenshots import parse_physical_displays, parse_png
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


def png(*kinds):
    chunks = (bytes(4) + kind + zlib.crc32(kind).to_bytes(4, "big") for kind in kinds)
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


WHOLE = png(b"IHDR", b"IDAT", b"IEND")


@pytest.mark.parametrize(
    ("parse", "answer"),
    [
        (parse_png, Answer(b"x" + WHOLE[1:])),
        (parse_png, Answer(WHOLE[:-1] + b"x")),
        (parse_png, Answer(png(b"IDAT", b"IEND"))),
        (parse_png, Answer(png(b"IHDR", b"IEND"))),
        (parse_png, Answer(png(b"IHDR", b"IDAT"))),
        (parse_physical_displays, Answer(b"mOverrideDisplayInfo=, displayId 1\nmBaseDisplayInfo=\n")),
    ],
)
def test_a_nearly_right_answer_is_garbled(parse, answer):
    with pytest.raises(Garbled):
        parse(answer)


def test_a_whole_picture_is_kept_as_it_is():
    assert parse_png(Answer(WHOLE)) == WHOLE
