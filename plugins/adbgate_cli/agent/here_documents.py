r"""Respells the here-documents that tree-sitter-bash rejects, or misreads.

It takes all up to the next space for the delimiter, and lets no `;`, `&` or `)` follow on that line. So
`cat <<E; ls\nbody\nE` becomes `cat <<E\nbody\nE\n ls`, which means the same to a shell.
"""

import re

# Only what surely ends on its line: after an open quote or substitution, the body would start further down.
_EXPANSION = rb"""\$(?:\([^()'"`\\\n#<]*\)|\{[^{}'"`\\\n$]*\}|(?![({\['"]))"""
_QUOTED = rb"""'[^'\n]*'|"(?:[^"`$\\\n]|\\.|%b)*+"|\\.|%b""" % (_EXPANSION, _EXPANSION)
_LINE = re.compile(
    rb"""(?P<operator><<-?+[ \t]*(?P<delimiter>'[\w.-]+'|"[\w.-]+"|\\?[\w.-]+))(?=[\s;&|<>)])"""
    rb"""(?P<own>(?:[^'"`$\\\n#;&()<]|&&|&>|(?<=[<>|])&|<(?!<)|%b)*+)"""
    rb"""(?:(?:;(?![;&])|&|(?=[;)]))(?P<rest>(?:[^'"`$\\\n(]|%b)*+))?\n""" % (_QUOTED, _QUOTED)
)


def respelled(source: bytes, start: int) -> tuple[bytes, int] | None:
    """Respell the here-document whose `<<` is at `start`, and return the new source and where it ends there.

    Return None if it needs no respelling, or is in a form that cannot be moved safely.
    """
    line = _LINE.match(source, start)
    if not line or (line["rest"] is None and line["own"][:1] in (b"", b" ", b"\t")):
        return None
    indent = rb"\t*" if line["operator"].startswith(b"<<-") else b""
    name = re.escape(line["delimiter"].strip(b"'\"\\"))
    last = re.compile(rb"^%b%b$" % (indent, name), re.MULTILINE).search(source, line.end())
    # A backslash may join the last line to the one before it.
    if not last or source.endswith(b"\\\n", 0, last.start()):
        return None
    moved = source[:start] + line["operator"] + b" " + line["own"] + b"\n" + source[line.end() : last.end()]
    rest = b"" if line["rest"] is None else b"\n" + line["rest"]
    return moved + rest + source[last.end() :], len(moved)
