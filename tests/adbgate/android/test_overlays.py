import pytest

from adbgate.android.overlays import Overlay, parse_overlays
from adbgate.model.errors import Garbled, NeedsRoot
from adbgate.session.query import Answer

NAME = "com.example.skin"


def test_the_call_follows_the_current_user(serve):
    device = serve({"current_user": 10, "overlays": {NAME: {"users": [10]}}}).device()
    assert device.overlay(NAME) == Overlay(NAME, 10, "enabled", "android")
    assert not device.overlay(NAME, user=0).installed


def test_groups_are_read():
    listing = b"android\n[x] a.b\n[ ] com.android.systemui:accent\n\nc.d\n--- e.f\n\n"
    assert parse_overlays(Answer(listing)) == {
        "a.b": ("enabled", "android"),
        "com.android.systemui:accent": ("disabled", "android"),
        "e.f": ("broken", "c.d"),
    }


@pytest.mark.parametrize("listing", [b"android\n[x] a.b\n", b"[x] a.b\n\n", b"android\n[?] a.b\n\n"])
def test_a_cut_or_strange_list_is_garbled(listing):
    with pytest.raises(Garbled):
        parse_overlays(Answer(listing))


def test_a_refusal_names_root():
    with pytest.raises(NeedsRoot, match="may not be read by the shell"):
        parse_overlays(Answer(b"", b"java.lang.SecurityException: getAllOverlays\n", 255))
