"""Finds the modules and data that Python code names, by reading its source.

This made a suite's identity in 0.2.0, so that release's reports depend on every rule here. It also serves
where nothing can be watched: for code that ran before the plugin was loaded, or in another process.
"""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import glob
from itertools import islice
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate.run.folders import MOST_IN_A_FOLDER, files_in, is_generated, is_recording
from adbgate.run.source_tests import parse

_TAKE_PATHS = re.compile(r"Path|open|join(path)?|with_name|[ir]?glob|(list|scan)dir|walk|copytree")
_TEST_PATHS = frozenset({"exists", "is_file", "is_dir", "isfile", "isdir", "access", "stat"})
_TAKE_MODULES = ("import_module", "__import__", "importorskip", "run_module")


class SourceInputs:
    """Gathers the modules and data that some Python files name.

    With `skip_messages`, a file that only an assert's message names does not count.
    """

    def __init__(self, root: Path, import_folders: Iterable[Path], *, skip_messages: bool = False) -> None:
        self._skip_messages = skip_messages
        self.code: dict[Path, ast.Module] = {}
        self._root = root
        self._bases = {Path(os.path.normpath(folder)) for folder in import_folders}
        self._paths: set[tuple[Path, str, bool]] = set()

    def add_code(self, files: Iterable[Path], modules: Iterable[str] = ()) -> None:
        """Add these files and modules, and whatever they import."""
        waiting = [*files, *self._find_modules(modules, self._bases)]
        while waiting:
            file = waiting.pop()
            if file not in self.code:
                self.code[file] = parse(file)
                waiting += self._used_by(file)

    def add_data(self, folder: Path, texts: Iterable[str]) -> None:
        """Add texts that may name files in this folder."""
        self._paths |= {(folder, text, False) for text in texts}

    def data(self) -> set[Path]:
        """Return the files that the texts name now, without the code."""
        files = {file for path in self._paths for file in self._find_files(*path)}
        return {file for file in files - self.code.keys() if not is_recording(file)}

    def _used_by(self, file: Path) -> set[Path]:
        """Note the paths that a file names, and return the Python files that it imports or names."""
        names = _Names(self.code[file], self._skip_messages)
        bases = {*self._bases, file.parent, file.resolve().parent}
        bases |= {folder for folder in file.parents if folder.is_relative_to(self._root)}
        found = set()
        for folder in file.parents:
            package = folder / "__init__.py"
            if not package.is_file():
                break
            found.add(package)
            bases.add(folder.parent)
        for level, module in names.modules:
            found |= self._find_modules([module], file.parents[level - 1 : level] if level else bases)
        paths = {(base, text, is_path) for base in bases for text, is_path in names.paths}
        # A path that is relative to the working folder may start above the suite.
        paths |= {
            (base, text, False) for base in self._root.parents for text, _ in names.paths if "/" in text
        }
        self._paths |= paths
        return found | {file for path in paths for file in self._find_files(*path) if file.suffix == ".py"}

    def _find_modules(self, modules: Iterable[str], bases: Iterable[Path]) -> set[Path]:
        """Return the files of these modules and of their packages, under any of the folders."""
        patterns = _files_of(modules)
        return {
            base / name for base in bases for pattern in patterns for name in glob(pattern, root_dir=base)
        }

    def _find_files(self, base: Path, text: str, is_path: bool) -> Iterator[Path]:
        """Yield the files that a text names under `base`.

        Text that is not known to be a path must resemble a file's name, and never names a folder.
        """
        pattern = "*" + text if re.fullmatch(r"(\.\w+)+", text) else text
        shape = r"\w" if is_path else r"\.\w+$|\w/"
        if text.startswith("/") or len(text) > 255 or not (text.isprintable() and re.search(shape, text)):
            return
        near = base.is_relative_to(self._root) or (base in self._bases and "*" not in pattern)
        for name in {text, *glob(pattern, root_dir=base, recursive=near)}:
            path = Path(os.path.normpath(base / name))
            inside = self._root in path.parents
            if any(is_generated(part) for part in (path, *path.parents) if base in part.parents):
                continue
            if (near or inside) and os.path.isfile(path):
                yield path
            elif is_path and inside and os.path.isdir(path):
                with suppress(Refused):
                    files = list(islice(files_in(path, set()), MOST_IN_A_FOLDER + 1))
                    yield from files if len(files) <= MOST_IN_A_FOLDER else ()


def _files_of(modules: Iterable[str]) -> set[str]:
    """Return the relative paths that these modules and their packages may have."""
    parts = [module.split(".") for module in modules if re.fullmatch(r"[\w*][\w.*]*", module)]
    stems = {"/".join(names[: n + 1]) for names in parts for n in range(len(names))}
    return {stem + ending for stem in stems for ending in (".py", "/__init__.py")}


def tested_for(tree: ast.Module) -> set[str]:
    """Return the relative paths that this code may test for, with `exists()` or an import that may fail.

    Neither opens a file that is missing, so the watcher cannot see it.
    """
    tested: list[ast.expr] = []
    optional: list[ast.stmt] = []
    values = defaultdict(list)
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), args) if name in _TEST_PATHS:
                tested += args[:1] or ([node.func.value] if isinstance(node.func, ast.Attribute) else [])
            case ast.Assign([ast.Name(name)], value):
                values[name].append(value)
            case ast.Try(body) | ast.With(body=body):
                optional += [line for line in body if isinstance(line, ast.Import | ast.ImportFrom)]
    tested += [value for node in tested if isinstance(node, ast.Name) for value in values[node.id]]
    paths = {_text(node) for node in tested}
    paths |= {text for node in tested for text, is_path in _Names(node, False).paths if is_path}
    paths |= _files_of(module for node in optional for _, module in _Names(node, False).modules)
    return {text for text in paths if re.search(r"\w", text) and not text.startswith("/")}


class _Names:
    """What one file may refer to. A part that is worked out at run time becomes `*`."""

    def __init__(self, tree: ast.AST, skip_messages: bool) -> None:
        self.modules: set[tuple[int, str]] = set()
        """Each with the number of dots that make it relative."""
        self.paths: set[tuple[str, bool]] = set()
        """Each with whether the code plainly uses it as a path."""
        inner: set[ast.AST] = set()
        for node in ast.walk(tree):
            match node:
                case _ if node in inner:
                    pass
                case ast.Assert(msg=ast.expr() as message) if skip_messages:
                    inner.update(ast.walk(message))
                case ast.Import(names):
                    self.modules |= {(0, alias.name) for alias in names}
                case ast.ImportFrom(module, names, level):
                    self.modules |= {(level, f"{module or ''}.{alias.name}".strip(".*")) for alias in names}
                case ast.Assign([ast.Name("pytest_plugins")], value):
                    self.modules |= {
                        (0, _text(part)) for part in ast.walk(value) if type(part) is ast.Constant
                    }
                case ast.Expr(ast.Constant() as docstring):
                    inner.add(docstring)
                case ast.BinOp(op=ast.Div()):
                    inner |= self._joined_path(node)
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name), args) if name in _TAKE_MODULES:
                    self.modules |= {(0, _text(arg).lstrip(".")) for arg in args[:1]}
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name), args) if _TAKE_PATHS.fullmatch(name):
                    self.paths |= {(("**/" if name == "rglob" else "") + _text(arg), True) for arg in args}
                case ast.Constant(str()) | ast.JoinedStr():
                    inner.update(ast.iter_child_nodes(node))
                    text = _text(node)
                    self.paths |= {(word, False) for word in (text, *text.split(), text.removeprefix("*/"))}

    def _joined_path(self, node: ast.expr) -> set[ast.AST]:
        """Note `HERE / "out" / "a.jar"` as that file, not as all of `out`. Return the nodes used."""
        parts: list[str] = []
        used: set[ast.AST] = set()
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            parts.insert(0, _text(node.right))
            used.add(node)
            node = node.left
        self.paths.add(("/".join(parts), True))
        return used


def _text(node: ast.AST) -> str:
    """Return a string's text, with `*` for each part that is worked out at run time."""
    match node:
        case ast.Constant(str(text)):
            return re.sub(r"%[sd]|\{\w*\}", "*", text)
        case ast.JoinedStr(values):
            return re.sub(r"\*+", "*", "".join(map(_text, values)))
    return "*"
