"""Reads a command line as pytest will, before pytest has looked for a project's settings."""

from argparse import Namespace

import pytest


class _ParserReady(Exception):
    """Carries pytest's parser out of `pytest.main`, which shows it only to a plugin."""


class _ParserTaker:
    def pytest_addoption(self, parser: pytest.Parser) -> None:
        """Stop pytest as soon as it has declared its own options."""
        raise _ParserReady(parser)


def parse_as_pytest(words: list[str]) -> Namespace | None:
    """Return what pytest's own parser makes of these words, or None if it rejects them."""
    try:
        pytest.main([], [_ParserTaker()])
    except _ParserReady as ready:
        parser: pytest.Parser = ready.args[0]
    try:
        return parser.parse_known_args(words)
    except pytest.UsageError:
        return None
