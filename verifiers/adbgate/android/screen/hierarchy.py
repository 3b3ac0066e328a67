"""Has uiautomator dump the windows and views on screen, and parses the dump."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from xml.etree import ElementTree

from adbgate._util.text import quote, shorten
from adbgate.android.screen.boxes import Box, area, parse_box
from adbgate.android.screen.screenshots import evidence_only
from adbgate.model.errors import Garbled, QueryFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, whole_answer

# uiautomator starts a VM and waits up to 10 seconds for the screen to be still.
DUMP_SECONDS = 30.0
# AOSP misspells it, and some builds do not.
_SUCCESS = ("UI hierchary dumped to: ", "UI hierarchy dumped to: ")
_BY_HAND = "/data/local/tmp/adbgate-ui.xml"
_TEXT_FIELDS = ("EditText", "AutoCompleteTextView")
APPLICATION, KEYBOARD, DIVIDER = "TYPE_APPLICATION", "TYPE_INPUT_METHOD", "TYPE_SPLIT_SCREEN_DIVIDER"


@dataclass(frozen=True)
class Node:
    """One view on the screen."""

    id: str
    text: str
    package: str
    display: int | None
    """None in a dump of the active window, which does not say."""
    bounds: tuple[int, int, int, int]
    """Left, top, right, bottom."""

    @property
    def has_area(self) -> bool:
        """Whether its bounds are not empty."""
        return area(self.bounds) > 0

    def has_id(self, wanted: str) -> bool:
        """Return whether this is its resource id, with or without `package:id/`."""
        return wanted in (self.id, self.id.partition(":id/")[2])


@dataclass(frozen=True)
class Window:
    nodes: tuple[Node, ...]
    display: int = 0
    title: str = ""
    type: str = APPLICATION
    bounds: Box | None = None
    """Where it takes touches. None in a dump of the active window."""
    has_focus: bool = False
    takes_text: bool = False
    """The cursor is in one of its text fields."""
    is_silent: bool = False
    """Its app did not answer, so its views are unknown."""

    @property
    def packages(self) -> set[str]:
        """Return those that its views, or their ids, belong to."""
        return {name for node in self.nodes for name in (node.package, node.id.partition(":")[0])} - {""}

    @property
    def name(self) -> str:
        """Return what a message calls it."""
        if self.type == KEYBOARD:
            return "the keyboard"
        if self.title or not self.packages:
            return f"the window {quote(self.title)}"
        return f"a window of {quote(self.nodes[0].package or min(self.packages))}"


@dataclass(frozen=True)
class Hierarchy:
    windows: tuple[Window, ...]
    """Those of each display are in order from the top down."""
    all_windows: bool

    @property
    def nodes(self) -> list[Node]:
        return [node for window in self.windows for node in window.nodes]

    def on(self, display: int) -> list[Window]:
        return [window for window in self.windows if window.display == display]


def parse_dump_problem(answer: Answer) -> str | None:
    """Return why uiautomator gave up, which it does with status 0, or None when it claims success."""
    for line in f"{answer.stderr}\n{answer.stdout}".split("\n"):
        if line.startswith("ERROR: "):
            return shorten(line.strip())
    if not any(line.startswith(_SUCCESS) for line in answer.lines()):
        raise Garbled(f"expected the path of the dump, got {answer.complaint()}")
    return None


def parse_hierarchy(answer: Answer) -> Hierarchy:
    """Return the windows in uiautomator's XML, each once."""
    # With no windows, uiautomator claims success and writes no file.
    if answer.exit_code == 1 and b"No such file" in answer.stderr_bytes:
        return Hierarchy((), all_windows=False)
    if answer.exit_code != 0:
        raise Garbled(answer.complaint())
    # Entities can be declared only inside a DTD.
    if b"<!DOCTYPE" in answer.stdout_bytes:
        raise Garbled("the dump has a DTD, which uiautomator never writes")
    try:
        root = ElementTree.fromstring(answer.stdout_bytes.decode())
    except (ElementTree.ParseError, UnicodeDecodeError) as error:
        raise Garbled(f"the dump is not well-formed XML: {error}") from None
    if root.tag == "hierarchy":
        return Hierarchy((replace(_views(root, None), has_focus=True),), all_windows=False)
    if root.tag != "displays":
        raise Garbled(f"expected a hierarchy of views, got the element {quote(root.tag)}")
    return Hierarchy(tuple(window for display in root for window in _windows(display)), all_windows=True)


def _windows(display: ElementTree.Element) -> list[Window]:
    number = _number(display.get("id", ""), "a display's id")
    # A child window is written by itself, and again inside its parent.
    once: dict[object, ElementTree.Element] = {}
    for element in display.iter("window"):
        key = element.get("id", element)
        if key not in once or once[key].find("hierarchy") is None:
            once[key] = element
    windows = []
    for element in sorted(once.values(), key=lambda one: -_number(one.get("layer", "0"), "a window's layer")):
        views, bounds = element.find("hierarchy"), element.get("bounds")
        window = replace(
            Window((), number, is_silent=True) if views is None else _views(views, number),
            title=element.get("title", ""),
            type=element.get("type", APPLICATION),
            bounds=None if bounds is None else parse_box(bounds),
            has_focus=element.get("focused") == "true",
        )
        windows.append(window)
    return windows or [_views(display, number)]


def _number(text: str, what: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise Garbled(f"expected {what}, got {quote(text)}")
    return int(text)


def _views(parent: ElementTree.Element, display: int | None) -> Window:
    """Return a window with the views inside an element."""
    nodes, takes_text = [], False
    for view in parent.iter("node"):
        resource, text, package = (view.get(key, "") for key in ("resource-id", "text", "package"))
        nodes.append(Node(resource, text, package, display, parse_box(view.get("bounds", ""))))
        takes_text |= view.get("focused") == "true" and view.get("class", "").endswith(_TEXT_FIELDS)
    return Window(tuple(nodes), display or 0, takes_text=takes_text)


def dump(probe: Probe, timeout: float | None) -> Hierarchy | str:
    """Return the windows on screen, or else why they cannot be seen."""
    # Only --windows shows panels that take no focus. A build that lacks the option ignores it.
    # The list of windows may still be empty so soon after uiautomator has connected, so it gets two tries.
    tries = 1 if probe.session.transport.replays_earlier_release else 2
    for command in (*["uiautomator dump --windows"] * tries, "uiautomator dump"):
        screen = _dump(probe, command, timeout)
        if isinstance(screen, str) or screen.nodes:
            return screen
    return "uiautomator finds no views at all; set within, or use [[layer]]"


def _dump(probe: Probe, command: str, timeout: float | None) -> Hierarchy | str:
    """Have uiautomator write a dump to a file on the device, then read the file and remove it."""
    # A failed dump leaves an older file in place, so no path is used twice.
    path = f"/data/local/tmp/adbgate-ui-{probe.session.transport.token()}.xml"
    live, seconds = replace(probe, shared=None), timeout or max(DUMP_SECONDS, probe.options.query_timeout)
    again = f"{command} {_BY_HAND} && cat {_BY_HAND}; rm -f {_BY_HAND}"
    try:
        problem = live.ask(Query(f"{command} {path}", parse_dump_problem, timeout=seconds, to_repeat=again))
        if problem:
            return f"uiautomator says {quote(problem)}; set within, or use [[layer]]"
        return live.ask(Query(f"cat {path}", parse_hierarchy, (0, 1), private=True, to_repeat=again))
    finally:
        with suppress(QueryFailed):
            evidence_only(probe).ask(Query(f"rm -f {path}", whole_answer))
