"""Reads a VINTF file as leniently as libvintf does, and finds what makes libvintf reject one."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, fromstring

from adbgate._util.text import quote
from adbgate.android.config_files import parse_config_files
from adbgate.session.query import Answer

# libvintf's XML reader lets a comment hold "--", and come before the declaration.
_NOT_CONTENT = re.compile(r"<!--.*?-->|<\?.*?\?>|<!DOCTYPE[^>]*>", re.DOTALL)
# It passes over text before the root, such as a licence in a C comment.
_BEFORE_THE_ROOT = re.compile(r"(?:/\*.*?\*/|//[^\n]*|[^<])*+", re.DOTALL)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)")
_VERSIONS = {"aidl": "[0-9]+", "hidl": r"[0-9]+\.[0-9]+", "native": r"[0-9]+\.[0-9]+"}


@dataclass(frozen=True)
class XmlFiles:
    roots: dict[str, Element | None]
    """By path. None for a file that is not well-formed."""
    denied: tuple[str, ...]
    """The files and folders that the shell may not read."""


def parse_xml_files(answer: Answer) -> XmlFiles:
    files = parse_config_files(answer)
    return XmlFiles({path: _root_of(text) for path, text in files.texts.items()}, files.denied)


def _root_of(text: str) -> Element | None:
    content = _BEFORE_THE_ROOT.sub("", _NOT_CONTENT.sub("", text), count=1)
    try:
        return fromstring(_BARE_AMPERSAND.sub("&amp;", content))
    except ParseError:
        return None


def texts(element: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.findall(tag)]


def flaw_in(root: Element | None) -> str:
    """Return why libvintf rejects a manifest's file, in words that follow its path. Or else ""."""
    if root is None:
        return "is not well-formed XML"
    if root.tag != "manifest":
        return "is no <manifest>"
    for entry in root.findall("hal"):
        name, kind = "".join(texts(entry, "name")), entry.get("format", "hidl")
        if not name:
            return "has a <hal> with no <name>"
        if kind not in _VERSIONS:
            return f"gives {name} the unknown format {quote(kind)}"
        for version in texts(entry, "version"):
            if not re.fullmatch(_VERSIONS[kind], version):
                return f"gives {name} the version {quote(version)}, which the format {kind} does not take"
        has_transport = any(texts(entry, "transport"))
        if (kind, has_transport) in (("hidl", False), ("native", True)):
            return f"gives the {kind} HAL {name} {'a' if has_transport else 'no'} <transport>"
        if kind == "aidl" and any("@" in one.partition("/")[0] for one in texts(entry, "fqname")):
            return f"gives the aidl HAL {name} an <fqname> with a version"
    return ""
