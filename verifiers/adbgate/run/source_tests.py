"""The tests that a Python file shows in its source, with nothing imported."""

import ast
from collections.abc import Iterator

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def defined_in(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, _Function]]:
    for node in body:
        if isinstance(node, ast.ClassDef) and node.name.startswith("Test"):
            yield from defined_in(node.body, f"{prefix}{node.name}::")
        elif isinstance(node, _Function) and node.name.startswith("test") and not decorated(node, "fixture"):
            yield prefix + node.name, node


def decorated(function: _Function, text: str) -> bool:
    return any(text in ast.unparse(decorator) for decorator in function.decorator_list)
