"""The manual's pages, as a Markdown parser reads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from support.runs import CHECKOUT

PAGES = sorted(
    str(path.relative_to(CHECKOUT))
    for pattern in ("README.md", "CONTRIBUTING.md", "docs/**/*.md", "examples/*/README.md")
    for path in CHECKOUT.glob(pattern)
)


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    @property
    def file(self) -> str | None:
        """The name that a first line such as `# verify.toml` gives it."""
        named = re.match(r"# (\S+\.(?:toml|py))\n", self.text)
        return named and named[1]

    def commands(self) -> Iterator[tuple[str, str]]:
        """Each command of a shell block, and its comment. A comment alone is an empty command."""
        for line in re.sub(r"(?:(\|)|\\)\n *", r"\1 ", self.text).splitlines():
            command, _, comment = f" {line}".partition(" # ")
            yield command.strip(), comment.strip()


def text_of(page: str) -> str:
    return (CHECKOUT / page).read_text(encoding="utf-8")


@cache
def _tokens(page: str) -> list[Token]:
    return MarkdownIt().enable("table").parse(text_of(page))


def _inline(page: str) -> list[Token]:
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page: str) -> list[Block]:
    return [Block(one.info, one.content) for one in _tokens(page) if one.type in ("fence", "code_block")]


def commands(page: str) -> list[str]:
    return [command for block in blocks(page) if block.language == "sh" for command, _ in block.commands()]


def spans(page: str) -> list[str]:
    """What is set as code within a line."""
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page: str) -> list[str]:
    return [str(token.attrs[key]) for token in _inline(page) for key in ("href", "src") if key in token.attrs]


def anchors(page: str) -> set[str]:
    """As GitHub makes them from the headings."""
    tokens = _tokens(page)
    titles = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
