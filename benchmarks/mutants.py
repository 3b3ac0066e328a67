"""Small, plausible mistakes in a source file. Messages and the insides of patterns are left alone."""

import ast
import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

_OPERATORS = {
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.FloorDiv],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
}
_NAMES = {"min": "max", "max": "min", "any": "all", "all": "any", "before": "now", "now": "before"}
_ATTRIBUTES = {
    "fullmatch": "match",
    "match": "search",
    "first_ns": "last_ns",
    "last_ns": "first_ns",
    "PASS": "FAIL",
    "FAIL": "PASS",
    "SKIP": "PASS",
    "INCOMPLETE": "PASS",
}
_UNTOUCHED = {"annotation", "returns", "decorator_list", "bases", "exc", "targets", "target"}


@dataclass(frozen=True)
class Mutant:
    path: str
    name: str
    """Has no line number, so that the list of survivors outlives edits elsewhere in the file."""
    line: int
    was: str
    source: str
    function: tuple[str, ...]
    """The path to the outermost function. Empty for code that runs on import."""
    statement: range


def _changed(node: ast.AST, **fields: object) -> str:
    twin = copy.copy(node)
    vars(twin).update(fields)
    return ast.unparse(twin)


def _replacements(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Compare(ops=[op]):
            yield from (_changed(node, ops=[other()]) for other in _OPERATORS[type(op)])
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            yield from (_changed(node, op=other()) for other in _OPERATORS.get(type(op), []))
        case ast.BoolOp(values=values):
            yield from (_changed(node, values=[v for v in values if v is not gone]) for gone in values)
        case ast.UnaryOp(op=ast.Not()):
            yield ast.unparse(node.operand)
        case ast.Constant(value=bool()):
            yield str(not node.value)
        case ast.Constant(value=int()):
            yield str(node.value + 1)
            if node.value == 1:
                yield "0"
        case ast.Name(id=name) if name in _NAMES:
            yield _NAMES[name]
        case ast.Attribute(attr=name) if name in _ATTRIBUTES:
            yield _changed(node, attr=_ATTRIBUTES[name])
        case ast.Call(func=ast.Name(id="failed" | "skipped")):
            yield '__import__("adbgate.model.finding").finding.passed("")'
        case ast.Tuple(elts=[ast.Name(), ast.Name(), *_] as items) | ast.Set(elts=[_, _, *_] as items):
            yield from (_changed(node, elts=[i for i in items if i is not gone]) for gone in items)
        case ast.Dict(keys=[_, _, *_] as keys, values=values) if len(keys) < 4:
            for at in range(len(keys)):
                yield _changed(node, keys=keys[:at] + keys[at + 1 :], values=values[:at] + values[at + 1 :])
    match node:
        case ast.Expr(value=ast.Yield()):
            yield "yield from ()"
        case ast.Raise() | ast.Continue() | ast.Break() | ast.AugAssign() | ast.Expr(value=ast.Call()):
            yield "pass"
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
            yield "pass"


def _only_shows(node: ast.AST) -> bool:
    match node:
        case ast.JoinedStr() | ast.keyword(arg="repr" | "details" | "expected" | "seen"):
            return True
        case ast.Call(func=ast.Name(id="shorten")):
            return True
    return False


def _sites(node: ast.AST, scope: tuple[str, ...] = (), function: tuple[str, ...] = (), statement=None):
    if _only_shows(node):
        return
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        scope += (node.name,)
    if isinstance(node, ast.stmt):
        statement = node
    for text in _replacements(node):
        yield node, text, scope, function, statement
    conditions = [node.test] if isinstance(node, ast.If | ast.IfExp) else getattr(node, "ifs", [])
    for condition in conditions:
        for text in ("True", "False"):
            yield condition, text, scope, function, statement
    for field, value in ast.iter_fields(node):
        inner = function or (scope if isinstance(node, ast.FunctionDef) and field == "body" else ())
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in _UNTOUCHED:
                yield from _sites(child, scope, inner, statement)


def mutants_of(path: str, source: str) -> Iterator[Mutant]:
    # Columns in the tree count bytes.
    lines = source.encode().splitlines(keepends=True)
    seen: Counter[str] = Counter()
    for node, text, scope, function, statement in _sites(ast.parse(source)):
        first, last = node.lineno - 1, node.end_lineno - 1
        left, right = lines[first][: node.col_offset].decode(), lines[last][node.end_col_offset :].decode()
        code = f"({text})" if isinstance(node, ast.expr) else text
        mutated = b"".join([*lines[:first], (left + code + right).encode(), *lines[last + 1 :]]).decode()
        name = f"{path} {'.'.join(scope) or '-'}: {(left + text + right).strip()}"
        if text in ("pass", "yield from ()"):
            name += f" (was {lines[first].decode().strip()})"
        seen[name] += 1
        name += f" #{seen[name]}" * (seen[name] > 1)
        end = statement.body[0].lineno - 1 if hasattr(statement, "body") else statement.end_lineno
        span = range(statement.lineno, max(end, node.end_lineno) + 1)
        yield Mutant(path, name, node.lineno, lines[first].decode().strip(), mutated, function, span)
