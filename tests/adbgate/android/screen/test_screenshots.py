import zlib

import pytest

from adbgate.android.screen import screenshots
from adbgate.android.screen.screenshots import parse_physical_displays, parse_png
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer
from support.fakes import device_on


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


def test_a_display_that_cannot_be_captured_changes_no_verdict(serve):
    probe = serve().probe()
    screenshots.screenshot_for_report(probe, 7)
    assert (probe.evidence.unobservable, probe.evidence.screenshots) == ([], [])


def test_a_large_screenshot_is_given_but_not_kept(serve, monkeypatch):
    probe = serve().probe()
    png = device_on(probe).screenshot()
    monkeypatch.setattr(screenshots, "KEPT_BYTES", len(png) - 1)
    assert (device_on(probe).screenshot(), probe.evidence.screenshots) == (png, [png])


def test_a_cut_or_damaged_png_is_garbled(serve):
    png = serve().device().screenshot()
    for bad in [*(png[:end] for end in range(len(png))), png + b"x", png.replace(b"IDAT", b"IDAX")]:
        with pytest.raises(Garbled):
            parse_png(Answer(bad))


def test_a_virtual_display_has_no_screenshot(serve):
    bench = serve()
    dump = 'mBaseDisplayInfo=DisplayInfo{"Cast", displayId 2, uniqueId "virtual:a"}\n'
    bench.add_fault(command="dumpsys display", kind="error", status=0, stdout=dump)
    assert bench.device().screenshot().startswith(b"\x89PNG")
    with pytest.raises(Unobservable, match="display 2 is not a physical display"):
        bench.device().screenshot(2)
