"""Reads the window manager: each display's focus, and whether the device is awake and unlocked."""

import re
from dataclasses import dataclass

from adbgate._util.text import quote
from adbgate.android.parsing import whole_dump
from adbgate.android.screen.boxes import BOUNDS, Box, parse_box
from adbgate.model.errors import Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

FOCUS_ATTEMPTS = 8
FOCUS_PAUSE = 0.4

_HEADER = re.compile(r"Display: mDisplayId=([0-9]{1,9})\b")
# vivo puts a package before the hash of a window that is no activity's, and MIUI its mode and task after it.
_WINDOW = r"Window\{(?:[\w.]+:)?[0-9a-f]+(?: \w+=\S+)* u[0-9]+ (.*)\}"
_FOCUS = re.compile(rf"mCurrentFocus=(null|{_WINDOW})")
_SIZE = re.compile(r"^init=.* cur=([0-9]{1,9})x([0-9]{1,9})\b", re.MULTILINE)
_INSETS = re.compile(rf"^InsetsSource .*\btype=(\w+) frame=({BOUNDS}) .*\bvisible=true", re.MULTILINE)
_BAR = re.compile("(status|navigation)Bars|ITYPE_.*_BAR")
_APP_WINDOW = re.compile(rf"^Window #[0-9]+ {_WINDOW}:$", re.MULTILINE)
_TYPE = re.compile(r"\bty=(\w+)")
_UNTOUCHABLE = re.compile(r"\bfl=.*\bNOT_TOUCHABLE\b")
_FRAME = re.compile(rf"^(?:mFrame|Frames: .*? frame)=({BOUNDS})", re.MULTILINE)
# Splash screens, video surfaces and the feed beside a launcher, none of which holds an app's views.
_NO_VIEWS = ("APPLICATION_STARTING", "APPLICATION_MEDIA", "APPLICATION_MEDIA_OVERLAY", "DRAWN_APPLICATION")
_COMPONENT = re.compile(r"([\w.]+)/\S+")
_PROMPTS = re.compile(r"android|com\.android\.systemui|.*\.(permissioncontroller|packageinstaller)")
_MODAL = re.compile("NotificationShade|Application (Error|Not Responding): ")


@dataclass(frozen=True)
class Display:
    """One display. A flag that the dump does not give is None."""

    focus: str | None
    """The title of the window that has it."""
    is_awake: bool | None = None
    is_locked: bool | None = None
    is_dreaming: bool | None = None
    focus_fills_it: bool = False
    """The focus is on an app's full-screen window. A dialog has its activity's title too."""
    size: tuple[int, int] = (0, 0)
    bars: tuple[Box, ...] = ()
    keyboards: tuple[Box, ...] = ()

    @property
    def is_dark(self) -> bool:
        return self.is_awake is False or self.is_dreaming is True

    @property
    def focused_package(self) -> str:
        """Return the package of the activity that has the focus, or "" for a window of another kind."""
        component = _COMPONENT.match(self.focus or "")
        return component[1] if component else ""

    @property
    def focus_name(self) -> str:
        """Return what a message calls the window that has the focus."""
        return f"the window {quote(self.focus or '')}"

    @property
    def shows_a_prompt(self) -> bool:
        """Whether the focus is on one of Android's own dialogs that are activities, as for a permission."""
        return bool(_PROMPTS.fullmatch(self.focused_package))

    @property
    def shuts_out_apps(self) -> bool:
        """Whether the focus is on the shade, which the lock screen is part of, or on a crash's dialog."""
        return bool(_MODAL.match(self.focus or ""))


Displays = dict[int, Display]


@dataclass(frozen=True)
class AppWindow:
    """A visible window of an activity: its main one, a dialog or a popup."""

    title: str
    display: int
    type: str = "BASE_APPLICATION"
    frame: Box | None = None

    @property
    def is_main(self) -> bool:
        return self.type == "BASE_APPLICATION"

    @property
    def is_popup(self) -> bool:
        return self.type.endswith("_PANEL")


def parse_displays(answer: Answer) -> Displays:
    sections: dict[int, list[str]] = {}
    lines: list[str] = []
    for line in map(str.strip, whole_dump(answer)):
        header = _HEADER.match(line)
        if header:
            lines = sections.setdefault(int(header[1]), [])
        elif line.startswith("mCurrentFocus=") and not sections:
            raise Garbled(f"expected a display before its focus, got {quote(line)}")
        lines.append(line)
    if 0 not in sections:
        raise Garbled(f"expected each display and its focus, got {answer.complaint()}")
    return {number: _display(lines) for number, lines in sections.items()}


def _display(lines: list[str]) -> Display:
    focuses = [line for line in lines if line.startswith("mCurrentFocus=")]
    focus = _FOCUS.fullmatch(focuses[0]) if len(focuses) == 1 else None
    if not focus:
        raise Garbled(f"expected one focused window for each display, got {quote(' '.join(focuses))}")
    text = "\n".join(lines)
    size = _SIZE.search(text)
    insets = [found.group(1, 2) for found in _INSETS.finditer(text)]
    return Display(
        focus[2],
        is_awake=_flag("mAwake", text),
        is_locked=_flag("isKeyguardShowing", text),
        is_dreaming=_flag("mShowingDream", text),
        focus_fills_it=f"mTopFullscreenOpaqueWindowState={focus[1]}" in lines,
        size=(int(size[1]), int(size[2])) if size else (0, 0),
        bars=tuple(parse_box(frame) for kind, frame in insets if _BAR.fullmatch(kind)),
        keyboards=tuple(parse_box(frame) for kind, frame in insets if kind in ("ime", "ITYPE_IME")),
    )


def _flag(name: str, text: str) -> bool | None:
    found = re.search(rf"(?<!\S){name}=(true|false)\b", text)
    return found[1] == "true" if found else None


def parse_app_windows(answer: Answer) -> tuple[AppWindow, ...]:
    """Return the visible windows of activities from the top down, less those that take no touch."""
    lines = [line.strip() for line in whole_dump(answer)]
    if not any(line.startswith(("WINDOW MANAGER ", "Bad window command, or no windows")) for line in lines):
        raise Garbled(f"expected a list of windows, got {answer.complaint()}")
    parts = _APP_WINDOW.split("\n".join(lines))
    windows = []
    for title, text in zip(parts[1::2], parts[2::2], strict=True):
        display = re.search(r"\bmDisplayId=([0-9]{1,9})\b", text)
        kind, frame = _TYPE.search(text), _FRAME.search(text)
        if not display or not kind:
            raise Garbled(f"expected the display and the type of the window {quote(title)}")
        if kind[1] not in _NO_VIEWS and not _UNTOUCHABLE.search(text):
            windows.append(AppWindow(title, int(display[1]), kind[1], parse_box(frame[1]) if frame else None))
    return tuple(windows)


# The whole of `dumpsys window` starts with a stale copy of the focus after an ANR.
DISPLAYS = Query("dumpsys window displays", parse_displays)
APP_WINDOWS = Query("dumpsys window visible-apps", parse_app_windows)


def read_app_windows(probe: Probe) -> dict[int, list[AppWindow]]:
    """Return the apps' visible windows by display. An earlier release's recording shows none."""
    with probe.aside():
        windows = probe.confirm(APP_WINDOWS, "which apps had a window on screen", is_new=True) or ()
    return {one.display: [same for same in windows if same.display == one.display] for one in windows}
