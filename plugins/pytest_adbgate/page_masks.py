"""Keeps what the suite typed off pytest-html's page, and device text out of its markup."""

import json
import re
from base64 import b64decode, b64encode
from html import escape, unescape
from pathlib import Path
from typing import Any

from adbgate._util.masking import Masks
from adbgate._util.text import as_text
from adbgate.session.events import Event, Secret

_BETWEEN_TAGS = re.compile(r"(?:^|(?<=>))[^<]+")


class PageMasks(Masks):
    """The run's secrets so far, for a page in `folder`."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def note(self, event: Event) -> None:
        if isinstance(event, Secret):
            for spelling in (event.text, json.dumps(event.text)[1:-1], escape(event.text)):
                self.add(spelling, event.stand_in)

    def safe_copy(self, extra: dict[str, Any]) -> dict[str, Any]:
        """Return an extra with no secret. pytest-html shows a link's name and address as markup."""
        kind, content = extra["format_type"], extra["content"]
        name = extra.get("name") and self.apply(as_text(extra["name"]))
        if kind == "json" and self.apply(json.dumps(content)) != json.dumps(content):
            kind, content = "text", json.dumps(content)
        if kind in ("text", "url", "html"):
            content = self.apply(as_text(content))
        if kind in ("text", "json", "url"):
            name, content = escape(str(name)), escape(content) if kind == "url" else content
        return extra | {"format_type": kind, "name": name, "content": content}

    def in_markup(self, markup: str) -> str:
        def masked(found: re.Match[str]) -> str:
            text = unescape(found[0])
            return found[0] if self.apply(text) == text else escape(self.apply(text))

        return _BETWEEN_TAGS.sub(masked, str(markup)) if self else markup

    def mask_links(self, extras: list[dict[str, Any]], rows: list[list[str]]) -> None:
        """Mask a test's extras as pytest-html has stored them, and the links to them in its rows' cells."""
        for extra in extras:
            name, kind, content = extra["name"], extra["format_type"], extra["content"]
            extra["name"] = name and self.apply(str(name))
            if kind in ("url", "html"):
                extra["content"] = self.apply(str(content))
            elif kind in ("text", "json") and content.startswith("data:"):
                head, _, data = content.partition(",")
                extra["content"] = f"{head},{b64encode(self.apply_to_bytes(b64decode(data))).decode()}"
            elif kind in ("text", "json"):
                file = self._folder / content
                file.write_bytes(self.apply_to_bytes(file.read_bytes()))
            for cells in rows:
                cells[:] = [cell.replace(f'"{content}"', f'"{extra["content"]}"') for cell in cells]
                cells[:] = [cell.replace(f">{name}</a>", f">{extra['name']}</a>") for cell in cells]
