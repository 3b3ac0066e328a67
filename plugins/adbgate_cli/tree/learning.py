"""Remembers a step's failures until it passes, and then makes lessons of them. It never changes a result."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.text import as_text, shorten
from adbgate.model.signatures import steady
from adbgate_cli.tree.changed_files import changed_since
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.lessons import CAUSE_LENGTH, PREFACE, add_lesson, read_lessons
from adbgate_cli.tree.own_files import own_files
from adbgate_cli.tree.records import Content, OpenFailures, Sources, timestamp

MOST_OPEN = 20
MOST_OF_ONE_RUN = 3
_FOLDERS_BEFORE_A_LINE = re.compile(r"\S*/(?=[^/\s]+:[0-9]+)")


def note_failures(feature: Feature, step: str, texts: Iterable[str], content: Content) -> None:
    """Remember why a step failed, and print the lesson of each cause that has one."""
    causes = list(dict.fromkeys(map(_cause, texts)))[:MOST_OF_ONE_RUN]
    with _only_a_warning():
        earlier = OpenFailures.load(feature) or OpenFailures(failures={})
        # A lesson lists what changed since the latest failure with that cause.
        kept = {key: state for key, state in earlier.failures.items() if key not in _keys(step, causes)}
        state = {"sources": content.sources, "edits": content.edits, "own": own_files(feature)}
        failures = [*kept.items(), *((key, state) for key in _keys(step, causes))]
        OpenFailures(failures=dict(failures[-MOST_OPEN:])).save(feature)
        known = [one for one in read_lessons(feature) if one.step == step and one.cause in causes]
        if known:
            say(*(f"lesson: {lesson}" for lesson in known), f"lesson: {PREFACE}")


def note_success(feature: Feature, step: str, sources: Sources) -> None:
    """Turn each of the step's open failures into a lesson, with the files that have changed since."""
    with _only_a_warning():
        earlier = OpenFailures.load(feature)
        if earlier is None:
            return
        cured = {key: state for key, state in earlier.failures.items() if key.startswith(f"{step} ")}
        replace(earlier, failures={k: v for k, v in earlier.failures.items() if k not in cured}).save(feature)
        for key, state in cured.items():
            files = changed_since(feature.root, Content(state["sources"], state["edits"]), sources)
            files += sorted({path for path, _ in state["own"].items() ^ own_files(feature).items()})
            add_lesson(feature, step, key.partition(" ")[2], list(map(as_text, files)), timestamp()[:10])


def _cause(text: str) -> str:
    """Return a failure's text without the numbers and folders that differ from one time to the next."""
    return shorten(steady(_FOLDERS_BEFORE_A_LINE.sub("", as_text(text))), CAUSE_LENGTH)


def _keys(step: str, causes: list[str]) -> list[str]:
    return [f"{step} {cause}" for cause in causes]


@contextmanager
def _only_a_warning() -> Iterator[None]:
    try:
        yield
    except (Refused, OSError, LookupError, TypeError, AttributeError) as error:
        say(f"adbgate: warning: lessons are not kept: {error}", to=sys.stderr)
