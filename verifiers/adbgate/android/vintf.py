"""Reads the HALs that the VINTF manifests declare."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, fromstring

from adbgate._util.names import name_check
from adbgate.android.config_files import config_files, parse_config_files
from adbgate.android.properties import getprop
from adbgate.model.errors import Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

NAME = re.compile(
    r"(?P<package>\w+(?:\.\w+)*)(?:\.|@(?P<major>[0-9]{1,9})\.(?P<minor>[0-9]{1,9})::)"
    r"(?P<interface>\w+)/(?P<instance>[\w./-]+)",
    re.ASCII,
)
check_hal_name = name_check(
    NAME.pattern,
    "a HAL's name, such as android.hardware.light.ILights/default or vendor.acme@1.0::IPanel/default",
)
_APEX_LIST = "/apex/apex-info-list.xml"
_SYSTEM_MANIFEST = "/system/etc/vintf/manifest.xml"
_DEVICE_MATRICES = ("/vendor/etc/vintf/compatibility_matrix.xml", "/vendor/compatibility_matrix.xml")
_FIRST_SDK_WITH_APEX_MANIFESTS = 34
# libvintf's XML reader lets a comment hold "--", and come before the declaration.
_NOT_CONTENT = re.compile(r"<!--.*?-->|<\?xml.*?\?>", re.DOTALL)


@dataclass(frozen=True)
class Declaration:
    """One instance of a HAL in a manifest, and the file that declares it."""

    name: str
    version: str
    passthrough: bool
    path: str

    def serves(self, name: str) -> bool:
        """Return whether this declares the named HAL. A HIDL one also serves its earlier minor versions."""
        own, wanted = name_parts(self.name), name_parts(name)
        same = all(own[part] == wanted[part] for part in ("package", "major", "interface", "instance"))
        return same and int(own["minor"] or 0) >= int(wanted["minor"] or 0)


@dataclass(frozen=True)
class Manifest:
    """The device's manifest and the framework's, each put together as libvintf does it."""

    declarations: list[Declaration]
    denied: tuple[str, ...]
    suits_lshal: bool
    """lshal dereferences a null pointer when the device's manifest or compatibility matrix is missing."""


def name_parts(name: str) -> re.Match[str]:
    """Split a HAL's name into package, major, minor, interface and instance, or raise ValueError."""
    parts = NAME.fullmatch(check_hal_name(name))
    assert parts
    return parts


def parse_xml_files(answer: Answer) -> tuple[dict[str, Element], tuple[str, ...]]:
    """Return each file's root element by path, and the paths that the shell may not read."""
    files, roots = parse_config_files(answer), {}
    for path, text in files.texts.items():
        try:
            roots[path] = fromstring(_NOT_CONTENT.sub("", text).lstrip("\ufeff").strip())
        except ParseError as error:
            raise Garbled(f"{path} is not well-formed XML: {str(error).partition(':')[0]}") from None
    return roots, files.denied


def _parse_partitions(answer: Answer) -> tuple[dict[str, Element], tuple[str, ...]]:
    """Parse as `parse_xml_files` does, and require the system's manifest."""
    roots, denied = parse_xml_files(answer)
    if _SYSTEM_MANIFEST not in roots and not denied:
        raise Garbled(f"expected {_SYSTEM_MANIFEST}, which every device has; {answer.complaint()}")
    return roots, denied


def _main_manifests(probe: Probe, sku_property: str, *folders: str) -> list[str]:
    """Return the paths of which libvintf takes the first that exists."""
    sku = getprop(probe, sku_property)
    names = [f"manifest_{sku}.xml", "manifest.xml"] if sku else ["manifest.xml"]
    return [f"{folder}/{name}" for folder in folders for name in names]


def _apex_folders(probe: Probe, apex_list: Element | None) -> list[str]:
    """Return the VINTF folders of the active APEXes. libvintf reads them from Android 14."""
    sdk = getprop(probe, "ro.build.version.sdk")
    if apex_list is None or (sdk.isdecimal() and int(sdk) < _FIRST_SDK_WITH_APEX_MANIFESTS):
        return []
    return [
        f"/apex/{apex.get('moduleName')}/etc/vintf" for apex in apex_list if apex.get("isActive") == "true"
    ]


def read_manifest(probe: Probe) -> Manifest:
    """Read the manifests' files, since a user build has no `vintf` and lshal knows nothing of AIDL."""
    vendor = _main_manifests(probe, "ro.boot.product.vendor.sku", "/vendor/etc/vintf")
    odm = _main_manifests(probe, "ro.boot.product.hardware.sku", "/odm/etc/vintf", "/odm/etc")
    framework = [f"/{partition}/etc/vintf/manifest" for partition in ("system", "product", "system_ext")]
    framework = [path for folder in framework for path in (f"{folder}.xml", folder)]
    vendor_fragments, odm_fragments = "/vendor/etc/vintf/manifest", "/odm/etc/vintf/manifest"
    legacy = "/vendor/manifest.xml"
    device_places = [*vendor, vendor_fragments, *odm, odm_fragments, legacy]
    with probe.aside():
        query = config_files(*device_places, *framework, *_DEVICE_MATRICES, _APEX_LIST)
        roots, denied = probe.ask(Query(query.command, _parse_partitions, query.exit_codes))
        apexes = _apex_folders(probe, roots.get(_APEX_LIST))
        if apexes:
            query = config_files(*apexes)
            more, also_denied = probe.ask(Query(query.command, parse_xml_files, query.exit_codes))
            roots, denied = roots | more, denied + also_denied

    def at(*places: str) -> list[str]:
        return [
            path for place in places for path in sorted(roots) if place in (path, posixpath.dirname(path))
        ]

    def in_apexes(kind: str) -> list[str]:
        return [path for path in at(*apexes) if roots[path].get("type") == kind]

    device = at(*vendor)[:1]
    device += at(vendor_fragments) + in_apexes("device") if device else []
    device += at(*odm)[:1]
    device = device + at(odm_fragments) if device else at(legacy)
    level = next(filter(None, (roots[path].get("target-level") for path in device)), None)
    declarations = [
        *_merged({path: roots[path] for path in device}, None),
        *_merged({path: roots[path] for path in at(*framework) + in_apexes("framework")}, _level(level, 0)),
    ]
    return Manifest(declarations, denied, suits_lshal=bool(device and at(*_DEVICE_MATRICES)))


def _level(text: str | None, default: int) -> int:
    """Return an FCM level as a number. The level "legacy" is older than any that has one."""
    return default if text is None else int(text) if re.fullmatch("[0-9]{1,9}", text) else 0


def _merged(roots: dict[str, Element], level: int | None) -> list[Declaration]:
    """Return what these manifests declare, with their overrides applied.

    `level` is the device's, by which the framework's manifest drops what is too old or too new.
    """
    merged: list[Declaration] = []
    for path, root in roots.items():
        for entry in root.findall("hal"):
            if level is not None and not (
                _level(entry.get("min-level"), 0) <= level <= _level(entry.get("max-level"), level)
            ):
                continue
            declared = list(_declared_by(entry, path))
            if entry.get("override") == "true":
                merged = [old for old in merged if not _overrides(entry, declared, old)]
            merged += declared
    return merged


def _overrides(entry: Element, declared: list[Declaration], old: Declaration) -> bool:
    """Return whether an entry with override="true" removes an earlier declaration.

    An override replaces its package's major versions. With no version or instance, it removes them all.
    """
    majors = {name_parts(new.name)["major"] for new in declared}
    for version in _texts(entry, "version"):
        majors.add(None if entry.get("format") == "aidl" else version.partition(".")[0])
    parts = name_parts(old.name)
    return [parts["package"]] == _texts(entry, "name") and (not majors or parts["major"] in majors)


def _texts(element: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.findall(tag)]


def _declared_by(entry: Element, path: str) -> Iterator[Declaration]:
    """Yield each instance that one <hal> element declares."""
    package, versions = "".join(_texts(entry, "name")), _texts(entry, "version")
    instances = [
        f"{''.join(_texts(interface, 'name'))}/{instance}"
        for interface in entry.findall("interface")
        for instance in _texts(interface, "instance")
    ]
    named = []
    if entry.get("format") == "aidl":
        instances += _texts(entry, "fqname")
        named = [(f"{package}.{one}", version) for version in versions or ["1"] for one in instances]
    elif entry.get("format", "hidl") == "hidl":
        full = [f"@{version}::{one}" for version in versions for one in instances] + _texts(entry, "fqname")
        named = [(package + one, one[1:].partition("::")[0]) for one in full]
    for name, version in named:
        if NAME.fullmatch(name):
            yield Declaration(name, version, _texts(entry, "transport") == ["passthrough"], path)
