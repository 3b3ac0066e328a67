"""Reads the views on screen, as uiautomator dumps them."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from xml.etree import ElementTree

from adbgate._util.names import WORD, name_check
from adbgate._util.text import quote, shorten
from adbgate.android.absence import rule_out_slips
from adbgate.android.screen.screenshots import evidence_only
from adbgate.model.errors import Garbled, QueryFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, whole_answer

# uiautomator starts a VM and waits up to 10 seconds for the screen to be still.
DUMP_SECONDS = 30.0
# AOSP misspells it, and some builds do not.
_SUCCESS = ("UI hierchary dumped to: ", "UI hierarchy dumped to: ")
_BY_HAND = "/data/local/tmp/adbgate-ui.xml"
_CORNER = r"\[(-?[0-9]{1,10}),(-?[0-9]{1,10})\]"
_BOUNDS = re.compile(_CORNER * 2)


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
        left, top, right, bottom = self.bounds
        return left < right and top < bottom

    def has_id(self, wanted: str) -> bool:
        """Return whether this is its resource id, with or without `package:id/`."""
        return wanted in (self.id, self.id.partition(":id/")[2])


@dataclass(frozen=True)
class Hierarchy:
    nodes: tuple[Node, ...]
    all_windows: bool
    silent_windows: tuple[str, ...] = ()
    """The titles of windows whose apps did not answer, so that their views are unknown."""


@dataclass(frozen=True)
class Ui:
    """The views that a search found. It is true when there is at least one."""

    shown: bool
    nodes: tuple[Node, ...]
    """Those that match."""

    def __bool__(self) -> bool:
        return self.shown


def parse_dump_problem(answer: Answer) -> str | None:
    """Return why uiautomator gave up, which it does with status 0, or None when it claims success."""
    for line in f"{answer.stderr}\n{answer.stdout}".split("\n"):
        if line.startswith("ERROR: "):
            return shorten(line.strip())
    if not any(line.startswith(_SUCCESS) for line in answer.lines()):
        raise Garbled(f"expected the path of the dump, got {answer.complaint()}")
    return None


def parse_hierarchy(answer: Answer) -> Hierarchy:
    """Return the views in uiautomator's XML, and the windows that did not report theirs."""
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
        return Hierarchy(tuple(_node(each.attrib, None) for each in root.iter("node")), all_windows=False)
    if root.tag != "displays":
        raise Garbled(f"expected a hierarchy of views, got the element {quote(root.tag)}")
    nodes: list[Node] = []
    for display in root:
        number = display.get("id", "")
        if not re.fullmatch("[0-9]{1,9}", number):
            raise Garbled(f"expected a display's id, got {quote(number)}")
        nodes += (_node(each.attrib, int(number)) for each in display.iter("node"))
    # A window's child windows come inside it, beside its own hierarchy.
    silent = [window for window in root.iter("window") if window.find("hierarchy") is None]
    return Hierarchy(tuple(nodes), True, tuple(window.get("title", "") for window in silent))


def _node(values: dict[str, str], display: int | None) -> Node:
    bounds = _BOUNDS.fullmatch(values.get("bounds", ""))
    if not bounds:
        raise Garbled(f"expected a node's bounds, got {quote(values.get('bounds', ''))}")
    left, top, right, bottom = map(int, bounds.groups())
    resource, text, package = (values.get(key, "") for key in ("resource-id", "text", "package"))
    return Node(resource, text, package, display, (left, top, right, bottom))


def _dump(probe: Probe, command: str, timeout: float | None) -> Hierarchy:
    """Have uiautomator write a dump to a file on the device, then read the file and remove it."""
    # A failed dump leaves an older file in place, so no path is used twice.
    path = f"/data/local/tmp/adbgate-ui-{probe.session.transport.token()}.xml"
    live, seconds = replace(probe, shared=None), timeout or max(DUMP_SECONDS, probe.options.query_timeout)
    again = f"{command} {_BY_HAND} && cat {_BY_HAND}; rm -f {_BY_HAND}"
    try:
        problem = live.ask(Query(f"{command} {path}", parse_dump_problem, timeout=seconds, to_repeat=again))
        if problem:
            raise probe.cannot_see(
                f"cannot be seen: uiautomator says {quote(problem)}; set within, or use [[layer]]"
            )
        return live.ask(Query(f"cat {path}", parse_hierarchy, (0, 1), private=True, to_repeat=again))
    finally:
        with suppress(QueryFailed):
            evidence_only(probe).ask(Query(f"rm -f {path}", whole_answer))


_check_id = name_check(rf"(?!@|R\.id\.|:?id/){WORD}", "a resource id, such as panel or com.example:id/panel")


def check_selector(id: str | None, text: str | None) -> None:
    """Raise ValueError unless there is an id or a text, and each could be a view's."""
    if (not id and not text) or "" in (id, text):
        raise ValueError("needs 'id' or 'text', and neither may be empty")
    if id is not None:
        _check_id(id)
    if text is not None and (not isinstance(text, str) or re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", text)):
        raise ValueError(f"{text!r} is not a view's text: the dump can hold no control character")


def ui(probe: Probe, *, id: str | None, text: str | None, timeout: float | None) -> Ui:
    """Dump the screen and search it. Raise Unobservable when a view that is not found may still be shown."""
    check_selector(id, text)
    probe.evidence.displays.append(0)
    # Only --windows shows panels that take no focus. A build that lacks the option ignores it.
    screen = _dump(probe, "uiautomator dump --windows", timeout)
    if not screen.nodes:
        screen = _dump(probe, "uiautomator dump", timeout)
    if not screen.nodes:
        raise probe.cannot_see(
            "cannot be seen: uiautomator finds no views at all; wake the screen, or set within"
        )
    shown = [node for node in screen.nodes if node.has_area]
    with_id = [node for node in shown if id is None or node.has_id(id)]
    nodes = tuple(node for node in with_id if text in (None, node.text))
    if nodes:
        return Ui(True, nodes)
    if text is not None:
        rule_out_slips(probe, text, (node.text for node in with_id), is_prose=True)
    if id is not None and not with_id:
        ids = {node.id if ":" in id else node.id.rpartition("/")[2] for node in shown}
        probe.suggest(id, ids - {""})
    elif id is not None:
        probe.explain(f"the node with this id has the text {quote(with_id[0].text)}")
    elif text is not None:
        probe.suggest(text, {node.text for node in shown} - {""})
    if not screen.all_windows:
        raise probe.cannot_see(
            "is not in the active window, and uiautomator shows no other window here; use [[layer]]"
        )
    if screen.silent_windows:
        title = quote(screen.silent_windows[0])
        raise probe.cannot_see(
            f"was not found, but the window {title} did not report its views; set within, or use [[layer]]"
        )
    return Ui(False, ())
