"""Finds the query that a Python test's failure rests on, by following the failing line's names back."""

import ast
import inspect
import linecache
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest

from adbgate.model.record import Command
from adbgate.session.probe import Probe
from pytest_adbgate.outcomes import is_plumbing


class Origins:
    """Where in a test's code each of its commands was asked."""

    def __init__(self) -> None:
        self.fixtures: dict[str, set[str]] = {}
        self._by_line: dict[tuple[str, int], set[str]] = defaultdict(set)
        self._order: dict[str, int] = {}

    def add(self, command_id: str) -> None:
        self._order.setdefault(command_id, len(self._order))
        frame = inspect.currentframe()
        while frame:
            self._by_line[frame.f_code.co_filename, frame.f_lineno].add(command_id)
            frame = frame.f_back

    def failing_command(
        self, excinfo: pytest.ExceptionInfo[BaseException], probes: Sequence[Probe]
    ) -> Command | None:
        """Return the command that the failing line rests on, or None when the code does not show one."""
        for entry in reversed(excinfo.traceback):
            file = entry.frame.code.raw.co_filename
            found = set() if is_plumbing(Path(file)) else self._behind(file, entry.lineno + 1)
            command = self._latest(probes, found)
            if command:
                return command
        return None

    def _latest(self, probes: Sequence[Probe], among: set[str]) -> Command | None:
        """Return the last of these commands that counts, on whichever device."""
        lasts = []
        for probe in probes:
            commands = [reply.command for reply in list(probe.evidence.replies.values())]
            lasts += [each for each in commands if each.counts and each.id in among][-1:]
        return max(lasts, key=lambda command: self._order.get(command.id, -1), default=None)

    def _behind(self, file: str, line: int) -> set[str]:
        """Return the commands of this line, or else of the nearest lines that gave its names their values."""
        around = statements_around(file, line)
        functions = [node for node in around if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
        if not functions:
            return set()
        bindings = sorted(_bindings(functions[-1]), key=lambda binding: binding[1].lineno)
        values = {name: value for name, value in bindings if value.lineno <= line}
        nodes: list[ast.stmt | ast.expr] = [
            around[-1],
            *(node.test for node in around if isinstance(node, ast.If)),
        ]
        while nodes:
            names = {name.id for node in nodes for name in ast.walk(node) if isinstance(name, ast.Name)}
            asked = [self._by_line.get((file, at), set()) for node in nodes for at in lines_of(node)]
            found = set().union(*asked) or set().union(*(self.fixtures.get(name, ()) for name in names))
            if found:
                return found
            nodes = [values.pop(name) for name in names & values.keys()]
        return set()


def statements_around(file: str, line: int) -> list[ast.stmt]:
    """Return the statements that hold this line, the outermost first."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt) and line in lines_of(node)]


def lines_of(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _bindings(function: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Yield each name that is given a value, with the expression that gives it."""
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=targets, value=value):
                pass
            case (
                ast.AnnAssign(target, _, ast.expr() as value)
                | ast.NamedExpr(target, value)
                | ast.For(target, value)
            ):
                targets = [target]
            case _:
                continue
        yield from (
            (name.id, value) for one in targets for name in ast.walk(one) if isinstance(name, ast.Name)
        )
