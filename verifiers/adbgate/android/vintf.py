"""Reads the HALs that the VINTF manifests declare."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from adbgate._util.names import name_check
from adbgate.android.config_files import config_files
from adbgate.android.properties import getprop, sdk_level
from adbgate.android.vintf_xml import XmlFiles, flaw_in, parse_xml_files, texts
from adbgate.model.errors import Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

NAME = re.compile(
    r"(?P<package>\w+(?:\.\w+)*)(?:\.|@(?P<major>[0-9]{1,9})\.(?P<minor>[0-9]{1,9})::)"
    r"(?P<interface>\w+)/(?P<instance>[\w./-]+)",
    re.ASCII,
)
# A package with dots is left out, since that is far more often a HIDL name cut short.
NATIVE_NAME = re.compile(
    r"(?P<package>[\w-]+)@(?P<major>[0-9]{1,9})\.(?P<minor>[0-9]{1,9})(?P<interface>)(?:/(?P<instance>[\w./-]+))?",
    re.ASCII,
)
check_hal_name = name_check(
    re.sub(r"\?P<\w+>", "", f"{NAME.pattern}|{NATIVE_NAME.pattern}"),
    "a HAL's name, such as android.hardware.light.ILights/default, vendor.acme@1.0::IPanel/default"
    " or the native mapper@5.0/minigbm",
)
_APEX_LIST = "/apex/apex-info-list.xml"
_SYSTEM_MANIFEST = "/system/etc/vintf/manifest.xml"
_DEVICE_MATRICES = ("/vendor/etc/vintf/compatibility_matrix.xml", "/vendor/compatibility_matrix.xml")
_FIRST_SDK_WITH_APEX_MANIFESTS = {"device": 34, "framework": 35}


@dataclass(frozen=True)
class Declaration:
    """One instance of a HAL in a manifest, and the file that declares it."""

    name: str
    version: str
    passthrough: bool
    """Its clients load it as a library, as they do every native HAL."""
    path: str
    voided_by: str = ""
    """The flaw, in any of its files, for which Android rejects the whole manifest."""

    def serves(self, name: str) -> bool:
        """Return whether this declares the named HAL. A HIDL one also serves its earlier minor versions."""
        own, wanted = name_parts(self.name), name_parts(name)
        named = ["package", "major", *(part for part in ("interface", "instance") if wanted[part])]
        same = all(own[part] == wanted[part] for part in named) and (self.passthrough or not is_native(name))
        return same and int(own["minor"] or 0) >= int(wanted["minor"] or 0)


@dataclass(frozen=True)
class Manifest:
    """The device's manifest and the framework's, each put together as libvintf does it."""

    declarations: list[Declaration]
    denied: tuple[str, ...]
    unreadable: list[str]
    """The files that are not well-formed, and so could declare anything."""
    suits_lshal: bool
    """lshal dereferences a null pointer when the device's manifest or compatibility matrix is missing."""


def name_parts(name: str) -> re.Match[str]:
    """Split a HAL's name into package, major, minor, interface and instance, or raise ValueError."""
    parts = NAME.fullmatch(check_hal_name(name)) or NATIVE_NAME.fullmatch(name)
    assert parts
    return parts


def is_native(name: str) -> bool:
    return NATIVE_NAME.fullmatch(name) is not None


def _parse_partitions(answer: Answer) -> XmlFiles:
    """Parse as `parse_xml_files` does, and require the system's manifest."""
    files = parse_xml_files(answer)
    if _SYSTEM_MANIFEST not in files.roots and not files.denied:
        raise Garbled(f"expected {_SYSTEM_MANIFEST}, which every device has; {answer.complaint()}")
    return files


def _main_manifests(probe: Probe, sku_property: str, *folders: str) -> list[str]:
    """Return the paths of which libvintf takes the first that exists."""
    sku = getprop(probe, sku_property)
    names = [f"manifest_{sku}.xml", "manifest.xml"] if sku else ["manifest.xml"]
    return [f"{folder}/{name}" for folder in folders for name in names]


def _types_in_apexes(probe: Probe) -> list[str]:
    """Return the types of manifest that this release's libvintf reads from an APEX."""
    sdk = sdk_level(probe)
    return [kind for kind, first in _FIRST_SDK_WITH_APEX_MANIFESTS.items() if not 0 < sdk < first]


def _apex_folders(apex_list: Element | None) -> list[str]:
    """Return the VINTF folders of the active APEXes."""
    if apex_list is None:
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
        files = probe.ask(Query(query.command, _parse_partitions, query.exit_codes))
        roots, denied = files.roots, files.denied
        if _APEX_LIST in roots and roots[_APEX_LIST] is None:
            raise probe.cannot_see(f"cannot be seen: {_APEX_LIST} is not well-formed XML")
        types = _types_in_apexes(probe)
        apexes = _apex_folders(roots.get(_APEX_LIST)) if types else []
        if apexes:
            query = config_files(*apexes)
            more = probe.ask(Query(query.command, parse_xml_files, query.exit_codes))
            roots, denied = roots | more.roots, denied + more.denied

    def at(*places: str) -> list[str]:
        return [
            path for place in places for path in sorted(roots) if place in (path, posixpath.dirname(path))
        ]

    def attribute(path: str, name: str) -> str | None:
        root = roots[path]
        return None if root is None else root.get(name)

    def in_apexes(kind: str) -> list[str]:
        return [path for path in at(*apexes) if kind in types and attribute(path, "type") == kind]

    device = at(*vendor)[:1]
    device += at(vendor_fragments) + in_apexes("device") if device else []
    device += at(*odm)[:1]
    device = device + at(odm_fragments) if device else at(legacy)
    level = next(filter(None, (attribute(path, "target-level") for path in device)), None)
    declarations = [
        *_merged({path: roots[path] for path in device}, None),
        *_merged({path: roots[path] for path in at(*framework) + in_apexes("framework")}, _level(level, 0)),
    ]
    unreadable = [path for path in device + at(*framework, *apexes) if roots[path] is None]
    return Manifest(declarations, denied, unreadable, suits_lshal=bool(device and at(*_DEVICE_MATRICES)))


def _level(text: str | None, default: int) -> int:
    """Return an FCM level as a number. The level "legacy" is older than any that has one."""
    return default if text is None else int(text) if re.fullmatch("[0-9]{1,9}", text) else 0


def _merged(roots: dict[str, Element | None], level: int | None) -> list[Declaration]:
    """Return what these manifests declare, with their overrides applied.

    `level` is the device's, by which the framework's manifest drops what is too old or too new.
    """
    merged: list[Declaration] = []
    for path, root in roots.items():
        for entry in () if root is None else root.findall("hal"):
            if level is not None and not (
                _level(entry.get("min-level"), 0) <= level <= _level(entry.get("max-level"), level)
            ):
                continue
            declared = list(_declared_by(entry, path))
            if entry.get("override") == "true":
                merged = [old for old in merged if not _overrides(entry, declared, old)]
            merged += declared
    flaws = [f"{path} {flaw_in(root)}" for path, root in roots.items() if flaw_in(root)]
    return [replace(one, voided_by=flaws[0]) for one in merged] if flaws else merged


def _overrides(entry: Element, declared: list[Declaration], old: Declaration) -> bool:
    """Return whether an entry with override="true" removes an earlier declaration.

    An override replaces its package's major versions. With no version or instance, it removes them all.
    """
    majors = {name_parts(new.name)["major"] for new in declared}
    for version in texts(entry, "version"):
        majors.add(None if entry.get("format") == "aidl" else version.partition(".")[0])
    parts = name_parts(old.name)
    return [parts["package"]] == texts(entry, "name") and (not majors or parts["major"] in majors)


def _declared_by(entry: Element, path: str) -> Iterator[Declaration]:
    """Yield each instance that one <hal> element declares."""
    package, versions = "".join(texts(entry, "name")), texts(entry, "version")
    kind, fqnames = entry.get("format", "hidl"), texts(entry, "fqname")
    instances = [
        f"{''.join(texts(interface, 'name'))}/{instance}"
        for interface in entry.findall("interface")
        for instance in texts(interface, "instance")
    ]
    if kind == "aidl":
        named = [
            (f"{package}.{one}", version) for version in versions or ["1"] for one in instances + fqnames
        ]
    else:
        # A native HAL's interface need have no name, and it need have no instance.
        ends = [one if one.startswith("/") else f"::{one}" for one in instances]
        bare = [""] if kind == "native" and not fqnames else []
        full = [f"@{version}{end}" for version in versions for end in ends or bare] + fqnames
        named = [(package + one, re.split("::|/", one[1:])[0]) for one in full]
    for name, version in named:
        if NAME.fullmatch(name) or (kind == "native" and is_native(name)):
            yield Declaration(
                name, version, kind == "native" or texts(entry, "transport") == ["passthrough"], path
            )
