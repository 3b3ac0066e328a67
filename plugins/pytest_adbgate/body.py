"""Wraps a test's function to see how it ended, whatever hooks and filters make of that."""

import functools
import inspect
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pytest


class Body:
    def __init__(self) -> None:
        self.returned = False
        self.value: object = None
        self._error: pytest.ExceptionInfo[BaseException] | None = None

    def take_error(self) -> pytest.ExceptionInfo[BaseException] | None:
        error, self._error = self._error, None
        return error

    @contextmanager
    def observed(self, item: pytest.Item) -> Iterator[None]:
        """Put a wrapper in the place of the item's function for this block."""
        self.returned = not isinstance(item, pytest.Function)
        if not isinstance(item, pytest.Function):
            yield
            return
        original = item.obj
        _set_body(item, wrapped := self._wrapped(original))
        try:
            yield
        finally:
            if item.obj is wrapped:
                _set_body(item, original)

    def _wrapped(self, test: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            with self._running():
                self.value = test(*args, **kwargs)
            return self.value

        async def run_async(*args: Any, **kwargs: Any) -> None:
            __tracebackhide__ = True
            with self._running():
                self.value = await test(*args, **kwargs)

        return functools.wraps(test)(run_async if inspect.iscoroutinefunction(test) else run)

    @contextmanager
    def _running(self) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except BaseException:
            self._error = pytest.ExceptionInfo.from_current()
            raise
        self.returned = True


def _set_body(item: pytest.Function, body: Callable[..., Any]) -> None:
    item.obj = body
    # pytest leaves an async unittest method to unittest, which looks for it on the instance.
    if isinstance(item.instance, unittest.TestCase) and inspect.iscoroutinefunction(body):
        setattr(item.instance, item.name, body)
