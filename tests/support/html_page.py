"""Reads the page that pytest-html writes for `--html`."""

import json
import re
from dataclasses import dataclass
from html import unescape

from support.runs import Project

HTML_PLUGINS = ("-ppytest_metadata.plugin", "-ppytest_html.plugin", "-ppytest_html.fixtures")
HTML = (*HTML_PLUGINS, "--html=page.html", "--self-contained-html")


@dataclass(frozen=True)
class Page:
    text: str

    @property
    def banner(self) -> str:
        return "".join(re.findall('(?s)<section id="adbgate-verdict".*?</section>', self.text))

    @property
    def verdict(self) -> str:
        return "".join(re.findall("<h1>adbgate: (.*?)</h1>", self.banner))

    def rows(self, name: str) -> list[dict]:
        """Return the rows of the tests that have this in their ids, in the order of the ids."""
        blob = re.search(r'data-jsonblob="([^"]*)"', self.text)
        tests = json.loads(unescape(blob[1]))["tests"] if blob else {}
        return [row for nodeid in sorted(tests) if name in nodeid for row in tests[nodeid]]

    def outcomes(self, name: str) -> list[str]:
        return [row["result"] for row in self.rows(name)]


def read_page(project: Project, name: str = "page.html") -> Page:
    return Page((project.path / name).read_text(encoding="utf-8"))
