"""Turns a recording into JSON, and back."""

import base64
import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from adbgate._util.stored import refuse_newer
from adbgate.adb.address import Server, Target
from adbgate.model.cause import Cause
from adbgate.model.record import SINCE_NOW, RunOptions
from adbgate.session.recording.contents import Action, Exchange, Recording
from adbgate.timestamps import parse_epoch

FORMAT = "adbgate-recording"
FORMAT_VERSION = 3
"""Version 2 added the log stream, root, files and `since = "now"`, and 3 which check asked what."""

_Count = Annotated[int, Field(ge=0)]
_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Binary(_Strict):
    base64: str


class _Exchange(_Strict):
    action: Action
    command: str = ""
    reboots: _Count = 0
    closing: bool = False
    check: str = ""
    stdout: str | _Binary = ""
    stderr: str | _Binary = ""
    status: Annotated[int, Field(ge=0, le=255)] | None = None
    failure: Literal["query_failed", "timed_out", "unreachable"] | None = None
    reason: str = ""
    waited: _Seconds = 0
    stands_alone: bool = False

    @model_validator(mode="after")
    def _token_is_hex(self) -> Self:
        if self.action == "token" and not re.fullmatch("[0-9a-f]{32}", str(self.stdout)):
            raise ValueError("a token is 32 hexadecimal digits")
        return self


class _Device(_Strict):
    name: Annotated[str, Field(min_length=1)]
    serial: str
    server_host: str
    server_port: Annotated[int, Field(ge=0, le=65535)]
    exchanges: list[_Exchange]


class _Document(_Strict):
    format: str
    format_version: int
    adbgate_version: str
    since: str | None
    allow_restarts: _Count
    wait: _Seconds
    fake_device: str | None = None
    boots: dict[str, str]
    devices: Annotated[list[_Device], Field(min_length=1)]


def encode(recording: Recording) -> bytes:
    exchanges: dict[str, list[_Exchange]] = {target.name: [] for target in recording.targets}
    for one in sorted(recording.exchanges, key=lambda one: one.number):
        values: dict[str, Any] = vars(one) | {"stdout": _stored(one.stdout), "stderr": _stored(one.stderr)}
        values["failure"] = one.failure and one.failure.value
        del values["device"], values["number"]
        exchanges[one.device].append(_Exchange(**values))
    document = _Document(
        format=FORMAT,
        format_version=FORMAT_VERSION,
        adbgate_version=recording.adbgate_version,
        since=recording.options.since,
        allow_restarts=recording.options.allow_restarts,
        wait=recording.options.wait,
        fake_device=recording.options.fake_device,
        boots=recording.boots,
        devices=[
            _Device(
                name=target.name,
                serial=target.serial,
                server_host=target.server.host,
                server_port=target.server.port,
                exchanges=exchanges[target.name],
            )
            for target in recording.targets
        ],
    )
    return json.dumps(document.model_dump(exclude_defaults=True), indent=1).encode() + b"\n"


def decode(data: bytes) -> Recording:
    """Return the recording in a file's bytes, or raise ValueError with words that follow the file's name."""
    try:
        values = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is not a recording, or is cut short: {error}") from None
    if not isinstance(values, dict) or values.get("format") != FORMAT:
        raise ValueError("is not a recording made by --record")
    refuse_newer(values.get("format_version"), FORMAT_VERSION)
    try:
        return _recording(_Document.model_validate(values))
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except ValueError as error:
        raise ValueError(f"is damaged: {error}") from None


def _recording(document: _Document) -> Recording:
    devices = document.devices
    if document.format_version < 1:
        raise ValueError(f"there is no format_version {document.format_version}")
    if len({device.name for device in devices}) < len(devices):
        raise ValueError("two devices have one name")
    if document.since is not None and document.since != SINCE_NOW:
        parse_epoch(document.since)
    return Recording(
        tuple(Target(d.name, d.serial, Server(d.server_host, d.server_port)) for d in devices),
        RunOptions(
            since=document.since,
            allow_restarts=document.allow_restarts,
            wait=document.wait,
            fake_device=document.fake_device,
        ),
        tuple(_exchange(d.name, number, one) for d in devices for number, one in enumerate(d.exchanges, 1)),
        document.boots,
        document.adbgate_version,
    )


def _exchange(device: str, number: int, one: _Exchange) -> Exchange:
    values: dict[str, Any] = dict(one) | {"stdout": _bytes(one.stdout), "stderr": _bytes(one.stderr)}
    values["failure"] = one.failure and Cause(one.failure)
    return Exchange(device=device, number=number, **values)


def _stored(output: bytes) -> str | _Binary:
    try:
        return output.decode()
    except UnicodeDecodeError:
        return _Binary(base64=base64.b64encode(output).decode())


def _bytes(stored: str | _Binary) -> bytes:
    return stored.encode() if isinstance(stored, str) else base64.b64decode(stored.base64, validate=True)
