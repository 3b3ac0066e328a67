"""Binder services."""

import re
from dataclasses import dataclass

from adbgate.errors import Garbled
from adbgate.probe import Probe
from adbgate.queries.query import Answer, Query
from adbgate.text import quote

_HEADER = re.compile(r"Found ([0-9]{1,9}) services:")
_ROW = re.compile(r"([0-9]{1,9})\t([^\s:]+): \[(.*)\]", re.ASCII)


@dataclass(frozen=True)
class Service:
    name: str
    registered: bool
    descriptor: str
    """Also empty for a service that the shell user may not call."""

    def __bool__(self) -> bool:
        return self.registered


def parse_services(answer: Answer) -> dict[str, str]:
    lines = answer.lines()
    first = next(lines, "")
    if not (header := _HEADER.fullmatch(first)):
        raise Garbled(f'expected "Found N services:", got {quote(first)}')
    services = {}
    rows = 0
    for line in lines:
        row = _ROW.fullmatch(line)
        if not row or int(row[1]) != rows:
            raise Garbled(f"expected row {rows} of the service list, got {quote(line)}")
        services[row[2]] = row[3]
        rows += 1
    if rows != int(header[1]):
        raise Garbled(f"the header promises {header[1]} services, but {rows} are listed")
    if not rows:
        raise Garbled("0 services are listed, which means that servicemanager did not answer")
    return services


def parse_package_service(answer: Answer) -> bool:
    return "not" not in answer.one_line("Service package: (not )?found", "found or not found")


SERVICES = Query("service list", parse_services)
PACKAGE_SERVICE_IS_UP = Query("service check package", parse_package_service)


def service(probe: Probe, name: str) -> Service:
    services = probe.ask(SERVICES)
    return Service(name, name in services, services.get(name, ""))
