"""The samples are synthetic."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.screen.displays import AppWindow, Display, parse_app_windows, parse_displays
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

DUMP = b"""WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)
  Display: mDisplayId=2 (organized)
  mCurrentFocus=Window{com.example.cast:5e6ac22 u0 Cast type=2038 }
    mAwake=false mScreenOnEarly=false
  Display: mDisplayId=0 (organized)
    init=600x1000 160dpi mMinSizeOfResizeableTaskDp=220 cur=1000x600 app=1000x560
  mCurrentFocus=Window{1f u10 a/a.B}
    mAwake=true mScreenOnEarly=true
    mShowingDream=false mDreamingLockscreen=true
    isKeyguardShowing=true
    mTopFullscreenOpaqueWindowState=Window{1f u10 a/a.B}
        InsetsSource id=9e000000 type=statusBars frame=[0,0][1000,40] visible=true flags=
        InsetsSource type=ITYPE_NAVIGATION_BAR frame=[0,560][1000,600] visible=true
        InsetsSource id=9e000004 type=systemGestures frame=[0,0][30,600] visible=true flags=
        InsetsSource id=3 type=ime frame=[0,300][1000,600] visible=false flags=
"""
WINDOWS = b"""  Window #3 Window{2f u0 a/a.B}:
    mDisplayId=0 rootTaskId=1
    mAttrs={(0,0)(fillxfill) ty=APPLICATION fmt=TRANSPARENT
      fl=NOT_FOCUSABLE NOT_TOUCHABLE
  Window #2 Window{3f u0 Splash Screen a}:
    mDisplayId=0 rootTaskId=1
    mAttrs={(0,0)(fillxfill) ty=APPLICATION_STARTING
  Window #1 Window{1f u0 a/a.B}:
    mDisplayId=2 rootTaskId=1
    mAttrs={(0,0)(fillxfill) ty=BASE_APPLICATION
    Frames: containing=[0,0][9,9] parent=[0,0][9,9] display=[0,0][9,9]
    mFrame=[1,2][3,4] last=[0,0][9,9]
  Window #0 Window{4f mode=1 rootTaskId=7 u0 PopupWindow:5}:
    mDisplayId=0 rootTaskId=1
    mAttrs={(0,0)(fillxfill) ty=APPLICATION_PANEL
    Frames: parent=[0,0][9,9] display=[0,0][9,9] frame=[5,6][7,8] last=[0,0][9,9]
"""


def test_each_display_has_its_own_state():
    bars = ((0, 0, 1000, 40), (0, 560, 1000, 600))
    assert parse_displays(Answer(DUMP)) == {
        2: Display("Cast type=2038 ", is_awake=False),
        0: Display("a/a.B", True, True, False, True, (1000, 600), bars),
    }


def test_only_a_window_that_accessibility_would_report_counts():
    assert parse_app_windows(Answer(DUMP + WINDOWS)) == (
        AppWindow("a/a.B", 2, frame=(1, 2, 3, 4)),
        AppWindow("PopupWindow:5", 0, "APPLICATION_PANEL", (5, 6, 7, 8)),
    )


@pytest.mark.parametrize(
    "text", [b"", WINDOWS, *(DUMP + WINDOWS.replace(key, b"x") for key in (b"mDisplayId", b"ty"))]
)
def test_a_partial_list_of_windows_is_garbled(text):
    with pytest.raises(Garbled):
        parse_app_windows(Answer(text))


@pytest.mark.parametrize("parse", [parse_displays, parse_app_windows])
@given(st.lists(st.binary() | st.sampled_from((DUMP + WINDOWS).split(b"\n"))))
def test_parsers_give_a_value_or_garbled(parse, lines):
    with suppress(Garbled):
        parse(Answer(b"\n".join(lines)))
