"""Reads the APEX modules that apexd has activated."""

from dataclasses import dataclass
from xml.etree import ElementTree

from adbgate._util.names import name_check
from adbgate._util.text import quote
from adbgate.android.parsing import is_denied
from adbgate.model.errors import Garbled, NeedsRoot, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query
from adbgate.session.truth import ambiguous

_LIST = "/apex/apex-info-list.xml"
_BOOLEANS = {"true": True, "false": False}
check_apex_name = name_check(r"\w[\w.-]{0,254}", "an APEX's name, without a path or @VERSION")


@dataclass(frozen=True)
class Apex:
    """An APEX module: the copy that is active or, when none is, the newest one."""

    name: str
    active: bool = False
    version: int | None = None
    """None, like `factory` and `path`, when the device has no copy."""
    factory: bool | None = None
    """Whether it is the image's own copy, and no update."""
    path: str | None = None

    __bool__ = ambiguous("active", "installed")

    @property
    def installed(self) -> bool:
        """Whether the device has a copy, active or not."""
        return self.version is not None


def parse_apexes(answer: Answer) -> dict[str, Apex]:
    """Return the copy that counts for each module in apex-info-list.xml, by name."""
    if answer.exit_code:
        if is_denied(answer, "cat"):
            raise NeedsRoot(f"cannot be seen: the shell may not read {_LIST}")
        raise Unobservable(f"cannot be seen: the device has no {_LIST}; check its folder with [[file]]")
    try:
        root = ElementTree.fromstring(answer.stdout)
        copies = [_copy(entry.attrib) for entry in root.findall("apex-info")]
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise Garbled(f"expected a list of APEXes, got {quote(answer.stdout)}: {error}") from None
    if root.tag != "apex-info-list" or not any(copy.active for copy in copies):
        raise Garbled("the list has no active APEX, without which Android does not start")
    # An update is listed beside the factory copy. Both are active only in an APEX of shared libraries.
    copies.sort(key=lambda copy: (copy.active, copy.version, not copy.factory))
    return {copy.name: copy for copy in copies}


def _copy(keys: dict[str, str]) -> Apex:
    active, factory = _BOOLEANS[keys["isActive"]], _BOOLEANS[keys["isFactory"]]
    return Apex(keys["moduleName"], active, int(keys["versionCode"]), factory, keys["modulePath"])


def parse_active_names(answer: Answer) -> list[str]:
    """Return the names of the active modules. Where apexd has written no list, it has activated none."""
    if answer.exit_code and not is_denied(answer, "cat"):
        return []
    return [name for name, copy in parse_apexes(answer).items() if copy.active]


def parse_updated(answer: Answer) -> dict[str, str]:
    """Return each module that an update is active in place of, by the path of the image's own copy."""
    updated = {name for name, copy in parse_apexes(answer).items() if copy.active and not copy.factory}
    return {
        entry.get("preinstalledModulePath", ""): entry.attrib["moduleName"]
        for entry in ElementTree.fromstring(answer.stdout).findall("apex-info")
        if entry.attrib["moduleName"] in updated
    }


APEXES = Query(f"cat {_LIST}", parse_apexes, (0, 1))
ACTIVE_APEXES = Query(APEXES.command, parse_active_names, APEXES.exit_codes)
UPDATED_APEXES = Query(APEXES.command, parse_updated, APEXES.exit_codes)


def apex(probe: Probe, name: str) -> Apex:
    check_apex_name(name)
    listed = probe.ask(APEXES)
    if name in listed:
        return listed[name]
    # Google's modules have AOSP's names inside, so an absent com.google.android.art would prove nothing.
    module = (
        name.replace("com.google.android.", "com.android.", 1).removesuffix(".apex").removesuffix(".capex")
    )
    if module in listed:
        raise probe.cannot_see(
            f"looks like a package's or a file's name: the module is listed as {module}; use that name"
        )
    probe.suggest(name, listed)
    return Apex(name)
