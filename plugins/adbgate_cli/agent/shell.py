"""Splits shell text into its simple commands. Nothing is expanded, and nothing is run."""

import re
from dataclasses import dataclass, field

_REDIRECTION = re.compile(r"\d*(<<<|<<-?|&>>?|>>|>&|<&|>\||<>|>|<)(?!\()")
_PLAIN = re.compile(r"""[^ \t\r\n;&|()<>'"\\$`]+""")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)

SUBSTITUTED = "$(...)"
"""Stands in a word for the output of a command."""


class Unreadable(Exception):
    """The text is not complete shell."""


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    """The files that its output is redirected to."""
    fed: list[str] = field(default_factory=list)
    """Its here-documents and here-strings."""


def commands_in(text: str) -> list[Command]:
    """Includes those in subshells and substitutions."""
    found: list[Command] = []
    _Reader(text, found).commands(nested=False)
    return [command for command in found if command.words or command.writes]


class _Reader:
    def __init__(self, text: str, found: list[Command]) -> None:
        self.text, self.at, self.found = text, 0, found

    def sees(self, *starts: str) -> bool:
        return self.text.startswith(starts, self.at)

    def begin(self) -> Command:
        self.found.append(Command())
        return self.found[-1]

    def commands(self, *, nested: bool) -> None:
        command = self.begin()
        documents: list[tuple[Command, str, bool]] = []
        while self.at < len(self.text):
            if self.sees(" ", "\t", "\r", "\\\n"):
                self.at += 2 if self.sees("\\") else 1
            elif self.sees("#"):
                end = self.text.find("\n", self.at)
                self.at = len(self.text) if end < 0 else end
            elif redirection := _REDIRECTION.match(self.text, self.at):
                self.at, operator = redirection.end(), redirection[1]
                while self.sees(" ", "\t"):
                    self.at += 1
                start, target = self.at, self.word()
                if operator == "<<<":
                    command.fed.append(target)
                elif operator.startswith("<<"):
                    documents.append((command, target, target == self.text[start : self.at]))
                elif ">" in operator and not (operator == ">&" and (target.isdigit() or target == "-")):
                    command.writes.append(target)
            elif self.sees("(("):
                self.arithmetic()
            elif self.sees(";", "&", "|", "\n", "(", ")"):
                mark = self.text[self.at]
                self.at += 1
                if mark == ")" and nested:
                    return
                if mark == "(":
                    before = len(self.found)
                    self.commands(nested=True)
                    if command.words and command.words[-1].endswith("="):  # An array's items are not run.
                        self.found[before].words.clear()
                while mark == "\n" and documents:
                    self.document(*documents.pop(0))
                command = self.begin()
            else:
                command.words.append(self.word())
        if nested:
            raise Unreadable("a ( is not closed")

    def arithmetic(self) -> None:
        """Read apart, since its `<<` is a shift and would hide the lines after it."""
        start, depth = self.at + 1, 0
        while self.at < len(self.text):
            depth += self.sees("(") - self.sees(")")
            self.at += 1
            if not depth:
                _Reader(self.text[start : self.at - 1].replace("<<", " "), self.found).commands(nested=False)
                return
        raise Unreadable("a ( is not closed")

    def document(self, command: Command, delimiter: str, expands: bool) -> None:
        end = re.compile(rf"^\t*{re.escape(delimiter)}\r?$", re.MULTILINE).search(self.text, self.at)
        body = self.text[self.at : end.start() if end else None]
        self.at = end.end() + 1 if end else len(self.text)
        command.fed.append(_Reader(body, self.found).quoted(closed=False) if expands else body)

    def word(self) -> str:
        parts = []
        while self.at < len(self.text):
            if plain := _PLAIN.match(self.text, self.at):
                parts.append(plain[0])
                self.at = plain.end()
            elif self.sees("'"):
                if (end := self.text.find("'", self.at + 1)) < 0:
                    raise Unreadable("a ' is not closed")
                parts.append(self.text[self.at + 1 : end])
                self.at = end + 1
            elif ansi := _ANSI_QUOTED.match(self.text, self.at):
                parts.append(ansi[1].replace("\\n", "\n").replace("\\'", "'"))
                self.at = ansi.end()
            elif self.sees('"'):
                self.at += 1
                parts.append(self.quoted(closed=True))
            elif self.sees("\\"):
                parts.append(self.text[self.at + 1 : self.at + 2].strip("\n"))
                self.at += 2
            elif self.sees("$(", "`", "<(", ">("):
                parts.append(self.substitution())
            elif self.sees("$"):
                parts.append("$")
                self.at += 1
            else:
                break
        return "".join(parts)

    def quoted(self, *, closed: bool) -> str:
        parts: list[str] = []
        while self.at < len(self.text):
            if closed and self.sees('"'):
                self.at += 1
                return "".join(parts)
            if self.sees("$(", "`"):
                parts.append(self.substitution())
            elif self.sees("\\$", "\\`", '\\"', "\\\\", "\\\n"):
                parts.append(self.text[self.at + 1].strip("\n"))
                self.at += 2
            else:
                parts.append(self.text[self.at])
                self.at += 1
        if closed:
            raise Unreadable('a " is not closed')
        return "".join(parts)

    def substitution(self) -> str:
        start = len(self.found)
        if self.sees("$(("):
            self.at += 1
            self.arithmetic()
        elif not self.sees("`"):
            self.at += 2
            self.commands(nested=True)
        elif inner := _BACKQUOTED.match(self.text, self.at):
            self.at = inner.end()
            _Reader(inner[1].replace("\\`", "`"), self.found).commands(nested=False)
        else:
            raise Unreadable("a ` is not closed")
        match self.found[start].words:
            case ["which", program] | ["command", "-v", program]:
                return program
        return SUBSTITUTED
