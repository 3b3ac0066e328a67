"""Lists the simple commands in shell text, from tree-sitter's parse. Nothing is expanded or run."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from adbgate_cli.agent.here_documents import respelled

if TYPE_CHECKING:
    from tree_sitter import Node

PARSE_TIMEOUT = 10
SUBSTITUTED = "$(...)"
"""Stands in a word for the output of a command."""

_WORDS = ("word", "regex", "string", "simple_expansion", "command_substitution", "process_substitution")
_OTHER_STATEMENTS = re.compile(r"(?!redirected).*_(statement|command|definition|assignment)")
_HERE_DOCUMENT = re.compile(rb"(?<!<)<<(?!<)")
_ESCAPE = re.compile(r"\\(?:\n|(.))")
_ESCAPE_IN_QUOTES = re.compile(r'\\(?:\n|([$`"\\]))')


class Unreadable(Exception):
    """The text is not complete shell, or the grammar is known to misread it."""


@dataclass
class SimpleCommand:
    words: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    """The files that its output is redirected to."""
    stdin: list[str] = field(default_factory=list)
    """Its here-documents and here-strings."""


def commands_in(text: str) -> list[SimpleCommand]:
    """Return every simple command in the text, also in subshells and substitutions, or raise Unreadable.

    `if`, `for` and the like are listed by their first word.
    """
    source, root = _parse_respelled(text.encode("utf-8", "replace"), time.monotonic() + PARSE_TIMEOUT)
    reader = _CommandFinder(source)
    reader.read(root)
    return [command for command in reader.found if command.words or command.writes]


def _parse_respelled(source: bytes, deadline: float) -> tuple[bytes, Node]:
    """Return the source with its here-documents in a form that the grammar reads, and its tree."""
    root, moved, at = _parse(source, deadline), [], 0
    while found := _HERE_DOCUMENT.search(source, at):
        start, at = found.span()
        # The bodies of two on one line come in turn, so the second cannot move past the first.
        is_first = not _HERE_DOCUMENT.search(source, source.rfind(b"\n", 0, start) + 1, start)
        other = respelled(source, start) if is_first and _here_document_at(root, start) else None
        if other:
            source, at = other
            root = _parse(source, deadline)
            moved.append((start, at))
    # A tree with errors only suggested where the operators are. This one must confirm each.
    ends = [(_here_document_at(root, start), end) for start, end in moved]
    if root.has_error or not all(node and node.end_byte == end for node, end in ends):
        raise Unreadable("it is not complete shell, or has a rare construct")
    return source, root


def _here_document_at(root: Node, start: int) -> Node | None:
    """Return what holds the `<<` at this place, unless that is mere text."""
    token = root.descendant_for_byte_range(start, start + 2)
    parent = token.parent if token and token.type in ("<<", "<<-") else None
    return parent if parent and parent.type != "binary_expression" else None


def _parse(source: bytes, deadline: float) -> Node:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    def next_chunk(at: int, _: object) -> bytes:
        """Feed the parser until the deadline. Broken text can take minutes, and no alarm stops it."""
        return source[at : at + 1024] if time.monotonic() < deadline else b""

    root = Parser(Language(tree_sitter_bash.language())).parse(next_chunk).root_node
    if time.monotonic() >= deadline:
        raise Unreadable(f"it takes more than {PARSE_TIMEOUT} s to parse")
    return root


class _CommandFinder:
    """Walks a syntax tree, and collects its simple commands in `found`."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.found: list[SimpleCommand] = []
        self.current = SimpleCommand()
        """The latest command. The grammar hangs its redirections on the whole list or pipeline."""

    def text(self, start: int, end: int) -> str:
        return self.source[start:end].decode()

    def begin(self, *words: str) -> None:
        self.current = SimpleCommand(list(words))
        self.found.append(self.current)

    def read(self, node: Node) -> None:
        if node.type == "command":
            self.begin()
            self.add_words(node.children, node.start_byte)
        elif node.type.endswith("_redirect"):
            self.redirect(node)
        elif node.type in _WORDS:
            self.value(node)
        else:
            if _OTHER_STATEMENTS.fullmatch(node.type):
                self.begin(self.text(node.start_byte, node.children[0].end_byte))
            elif node.type in ("program", "redirected_statement"):
                self.begin()
            elif node.type == "binary_expression" and self.current.words == ["["]:
                # Between single brackets `>` redirects, though the grammar reads a comparison.
                self.current.writes += [child.type for child in node.children if ">" in child.type]
            for child in node.named_children:
                self.read(child)

    def add_words(self, nodes: list[Node], end: int) -> None:
        """Add words to the command. The grammar can split a word or run past a line, so the gaps decide."""
        in_word = False
        for node in nodes:
            own = self.text(node.start_byte, node.end_byte)
            gap = self.text(end, node.start_byte).replace("\\\n", "") + _leading_space(own)
            if "\n" in gap:
                self.begin()
            end = node.end_byte
            is_descriptor = own.isdigit() and self.source.startswith((b"<", b">"), end)
            if is_descriptor or node.type.endswith(("_redirect", "subshell", "comment")):
                self.read(node)
                in_word = False
                continue
            start = self.current.words.pop() if in_word and not gap else ""
            self.current.words.append(start + self.value(node).removeprefix(_leading_space(own)))
            in_word = True

    def redirect(self, node: Node) -> None:
        command = self.current
        operator, *parts = (child for child in node.children if child.type != "file_descriptor")
        if node.type == "heredoc_redirect":
            arguments = node.children_by_field_name("argument")
            self.add_words(arguments, parts[0].end_byte)
            delimiter = self.text(*parts[0].byte_range)
            if re.match(r"[^'\"]*[;&|<>()]", delimiter):
                raise Unreadable("a here-document's delimiter is unclear; put a space after it")
            expands = not re.search("['\"\\\\]", delimiter)
            following = len(self.found)
            for part in parts:
                if part.type == "heredoc_body":
                    command.stdin.append(self.value(part) if expands else self.text(*part.byte_range))
                elif part.type == "heredoc_end":
                    self.require_own_line(part, b"\t" if operator.type == "<<-" else b"")
                elif part not in arguments:
                    self.read(part)
            if command.words == ["cat"] and any(part.type == "pipeline" for part in parts):
                self.found[following].stdin += command.stdin
            return
        if parts and not operator.type.endswith("-"):
            target = self.value(parts.pop(0))
            if operator.type == "<<<":
                command.stdin.append(target)
            elif ">" in operator.type and not (operator.type == ">&" and re.fullmatch("[0-9]+|-", target)):
                command.writes.append(target)
        # The grammar takes the arguments after a redirection for more of its targets.
        self.add_words(parts, (parts[0].prev_sibling or node).end_byte if parts else 0)

    def require_own_line(self, end: Node, indent: bytes) -> None:
        """Raise Unreadable if the grammar ends a here-document at a line where a shell reads on."""
        before = self.source[: end.start_byte].rpartition(b"\n")[2]
        if before.strip(indent) or self.source[end.end_byte : end.end_byte + 1] not in b"\n)":
            raise Unreadable("a line of a here-document looks like its end; choose another delimiter")

    def value(self, node: Node) -> str:
        """Return a word without its quotes, and collect the commands inside it."""
        text = self.text(*node.byte_range)
        match node.type:
            case "command_substitution" | "process_substitution":
                return _leading_space(text) + self.substitution(node)
            case "simple_expansion" | "word" if "\n" in text.strip().replace("\\\n", ""):
                raise Unreadable("a word runs on past the end of its line")
            case '"':
                return _leading_space(text)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return text[2:-1].replace("\\n", "\n").replace("\\'", "'")
        escape = _ESCAPE if node.type == "word" else _ESCAPE_IN_QUOTES
        value, end = "", node.start_byte
        for child in node.children:
            value += _unescaped(self.text(end, child.start_byte), escape) + self.value(child)
            end = child.end_byte
        return value + _unescaped(self.text(end, node.end_byte), escape)

    def substitution(self, node: Node) -> str:
        """Collect a substitution's commands. Return SUBSTITUTED, or the program for `$(which PROGRAM)`."""
        outer, first = self.current, len(self.found)
        text = self.text(*node.byte_range).lstrip()
        if text.startswith("`"):
            # The grammar does not nest backquotes, and runs two pairs together.
            if not re.fullmatch(r"`([^`\\]|\\.)*`", text, re.DOTALL):
                raise Unreadable("its backquotes are unclear; write $(...)")
            self.found += commands_in(text[1:-1].replace("\\`", "`"))
        else:
            self.begin()
            for child in node.named_children:
                self.read(child)
        self.current = outer
        match [command.words for command in self.found[first:] if command.words]:
            case [["which", program] | ["command", "-v", program], *_]:
                return program
        return SUBSTITUTED


def _leading_space(token: str) -> str:
    """Return the space before a token, which the grammar can count as a part of it."""
    return token.removesuffix(token.lstrip())


def _unescaped(text: str, escape: re.Pattern[str]) -> str:
    # The grammar overlooks some substitutions, in a here-document and inside ${...}.
    if re.search(r"`|\$\((?!\($)", _ESCAPE.sub("", text)):
        raise Unreadable("a substitution in it is unclear; quote it, or move it to a variable")
    return escape.sub(r"\1", text)
