"""Carries a test's `record_property` and its pytest-html `extras` into the record."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import pytest

from adbgate._util.text import as_text
from adbgate.model.record import Extra, Property
from adbgate.session.events import Additions, Emit
from pytest_adbgate.running_check import RunningCheck

LONGEST_EXTRA = 8 * 2**20
"""In characters. A report that outgrew its reader's limit could not be gated."""


def emit_additions(
    item: pytest.Item, reports: list[pytest.TestReport], running: RunningCheck, emit: Emit
) -> None:
    """Emit what a test has added to its reports. That must follow the check's result."""
    properties = [Property(name=as_text(k), value=as_text(v)) for k, v in item.user_properties]
    # pytest-html gives a test's extras to each of its subtests as well.
    given = {id(extra): extra for report in reports for extra in getattr(report, "extras", ())}
    if properties or given:
        device = running.device.probe.session.target.name
        emit(Additions(device, running.info.id, properties, [*map(_extra, given.values())]))


def _extra(given: Mapping[str, Any]) -> Extra:
    kind, content = given.get("format_type", "text"), given.get("content")
    name, is_media = as_text(given.get("name") or kind), kind in ("image", "video")
    if kind == "json":
        content = json.dumps(content, indent=1, ensure_ascii=False, skipkeys=True, default=as_text)
    text = as_text(b64encode(content) if is_media and isinstance(content, bytes) else content)
    if len(text) > LONGEST_EXTRA:
        return Extra(name=name, format="text", content=f"left out: larger than {LONGEST_EXTRA >> 20} MiB")
    if not is_media:
        return Extra(name=name, format=kind if kind in ("url", "html") else "text", content=text)
    # In place of base64, pytest-html also takes a path or an address.
    if not re.fullmatch(r"[A-Za-z0-9+/=\s]+", text):
        return Extra(name=name, format="url", content=text)
    return Extra(name=name, format=kind, content="".join(text.split()), mime_type=str(given.get("mime_type")))
