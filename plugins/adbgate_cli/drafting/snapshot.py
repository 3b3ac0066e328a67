"""What a device had at one moment."""

import codecs
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from adbgate._util.refusal import Refused
from adbgate._util.stored import Unusable, read_at_most, refuse_newer
from adbgate._util.text import visible
from adbgate.android.packages import packages
from adbgate.android.properties import PROPERTIES
from adbgate.android.root import is_root
from adbgate.android.services import service_names
from adbgate.model.errors import DeviceUnreachable, QueryFailed, QueryTimedOut, Unobservable
from adbgate.session.probe import Probe
from adbgate.spec.fields import Table
from adbgate_cli.drafting.listing import LISTINGS, Listing

FORMAT_VERSION = 2
SIZE_LIMIT = 64 * 2**20

_INIT_STATE = "init.svc."


class Snapshot(Table):
    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)]
    services: dict[str, str]
    """Only the names count. Earlier releases stored each one's descriptor."""
    packages: list[str]
    """Those installed for the current user."""
    properties: dict[str, str]
    init_services: dict[str, str]
    """Each one's state."""
    root: bool | None = None
    """Whether adbd ran as root. This and the keys below came with version 2."""
    kinds: dict[str, Listing] = {}
    """What the other kinds list."""
    unlisted: dict[str, str] = {}
    """The kinds that could not be listed, and why."""

    def text(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def take_snapshot(probe: Probe) -> Snapshot:
    installed = packages(None, only_enabled=False)
    probe.ask_together(installed, PROPERTIES)
    values = probe.ask(PROPERTIES).values
    kinds, unlisted = _list_kinds(probe)
    return Snapshot(
        format_version=FORMAT_VERSION,
        services=dict.fromkeys(service_names(probe), ""),
        packages=sorted(probe.ask(installed)),
        properties={name: value for name, value in values.items() if not name.startswith(_INIT_STATE)},
        init_services={
            name.removeprefix(_INIT_STATE): value
            for name, value in values.items()
            if name.startswith(_INIT_STATE)
        },
        root=is_root(probe),
        kinds=kinds,
        unlisted=unlisted,
    )


def _list_kinds(probe: Probe) -> tuple[dict[str, Listing], dict[str, str]]:
    """Return each kind's listing, and the reason for each that the device lacks or hides."""
    kinds, unlisted = {}, {}
    for kind, list_all in LISTINGS.items():
        try:
            kinds[kind] = list_all(probe)
        except (QueryTimedOut, DeviceUnreachable):
            raise
        except (QueryFailed, Unobservable) as error:
            unlisted[kind] = str(error)
    return kinds, unlisted


def read_snapshot(path: Path) -> Snapshot:
    try:
        return _parse(read_at_most(path, SIZE_LIMIT).removeprefix(codecs.BOM_UTF8))
    except OSError as error:
        raise Refused(f"cannot read the snapshot {path}: {error.strerror}") from None
    except Unusable as error:
        raise Refused(visible(f"{path} {error}")) from None


def _parse(data: bytes) -> Snapshot:
    try:
        return Snapshot.model_validate_json(data)
    except ValidationError as error:
        first = min(error.errors(), key=lambda problem: problem["loc"] != ("format_version",))
    if first["loc"] == ("format_version",):
        refuse_newer(first["input"], FORMAT_VERSION)
    why = ": ".join([*map(str, first["loc"]), first["msg"]])
    raise Unusable(f"is not an adbgate snapshot with format_version 1 or {FORMAT_VERSION}: {why}")
