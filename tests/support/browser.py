"""Opens a page in headless Chromium and asks it questions, with no driver."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from html import unescape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")

# The page sits in a frame, so that it can be inspected even while its own scripts are blocked.
_HARNESS = """<!DOCTYPE html><meta charset="utf-8"><pre id="answer"></pre>
<script>
function inspect(page) {
  const all = (selector) => [...page.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  let answer;
  try { answer = {value: (() => { PROBE })()}; } catch (error) { answer = {error: String(error)}; }
  document.getElementById("answer").textContent = JSON.stringify(answer);
}
</script>
<iframe src="/report.html" width="1200" height="900" onload="inspect(this.contentDocument)"></iframe>
"""
_BLOCK_SCRIPTS_AND_STYLES = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'"


def chromium_command(profile: str) -> list[str]:
    assert CHROMIUM
    return [
        CHROMIUM,
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={profile}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]


def ask(
    html: str, probe: str, *, blocked: bool = False, files: Mapping[str, bytes | None] | None = None
) -> Any:
    """What the JavaScript function body `probe` returns. It can use `page`, `all()` and `texts()`.

    `blocked` forbids the page's scripts and styles, as Jenkins does. The page must load nothing but `files`,
    which are PNGs by path, or None for one that is gone.
    """
    pages = {"/": _HARNESS.replace("PROBE", probe), "/report.html": html, "/favicon.ico": ""}
    strays = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if (name := self.path[1:]) in (files or {}):
                self.send_response(200 if files[name] else 404)
                self.send_header("Content-Type", "image/png")
                self.end_headers()
                self.wfile.write(files[name] or b"")
                return
            if self.path not in pages:
                strays.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            if blocked and self.path == "/report.html":
                self.send_header("Content-Security-Policy", _BLOCK_SCRIPTS_AND_STYLES)
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            command = [*chromium_command(profile), "--dump-dom", f"http://127.0.0.1:{server.server_port}/"]
            run = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)
        finally:
            server.shutdown()
    found = re.search(r'<pre id="answer">(.+?)</pre>', run.stdout, re.DOTALL)
    assert found, f"Chromium gave no answer:\n{run.stderr}"
    answer = json.loads(unescape(found[1]))
    assert "error" not in answer, answer["error"]
    assert strays == []
    return answer["value"]
