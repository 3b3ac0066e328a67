import pytest

from adbgate.spec.do import Do
from support.fakes import BREAKAGES


@pytest.mark.parametrize(
    ("android", "key", "is_sent"),
    [
        (12, 288, True),
        (12, 289, False),
        (13, 304, True),
        (13, "RECENT_APPS", False),
        (14, "RECENT_APPS", True),
        (14, "keycode_screenshot", False),
        (14, "EMOJI_PICKER", False),
        (15, "SCREENSHOT", True),
        (15, 319, False),
        (16, 337, True),
        (17, 999, False),
    ],
)
def test_a_key_is_sent_only_to_a_release_that_has_it(serve, android, key, is_sent):
    bench = serve({"android": android})
    line = bench.check(Do, press=key)
    assert (line.status, len(bench.fake.screen.received)) == (("PASS", 1) if is_sent else ("SKIP", 0))


@pytest.mark.parametrize("how", BREAKAGES)
def test_no_late_key_is_sent_to_an_unknown_release(serve, how):
    bench = serve()
    bench.break_query("version.sdk", how)
    assert (bench.check(Do, press="SCREENSHOT").status != "PASS", bench.fake.screen.received) == (True, [])
