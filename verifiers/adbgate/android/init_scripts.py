"""Reads the services that init's .rc files define."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field

from adbgate.android.config_files import ConfigFiles, config_files
from adbgate.session.query import Query

_FOLDERS = [f"/{partition}/etc/init" for partition in ("system", "system_ext", "vendor", "odm", "product")]


@dataclass
class ServiceDefinition:
    """One `service` section of an .rc file."""

    name: str
    program: str
    interfaces: list[str] = field(default_factory=list)
    """The names for which a service manager may ask init to start it."""
    options: set[str] = field(default_factory=set)

    @property
    def process_name(self) -> str:
        return posixpath.basename(self.program)

    @property
    def lazy(self) -> bool:
        """Whether init neither starts it with its class nor starts it again when it exits."""
        return {"disabled", "oneshot"} <= self.options


def init_scripts(*more_folders: str) -> Query[ConfigFiles]:
    """Return the query for the .rc files of every partition, and of these further folders."""
    # An APEX may have a script for each release, such as init.33rc.
    return config_files(*_FOLDERS, *more_folders, named="*rc")


def service_definitions(scripts: Mapping[str, str]) -> list[ServiceDefinition]:
    """Return the services in force. The first of a name holds, unless a later one says `override`."""
    by_name: dict[str, ServiceDefinition] = {}
    for path in sorted(scripts, key=_reading_order):
        for service in _services_in(scripts[path]):
            if service.name not in by_name or "override" in service.options:
                by_name[service.name] = service
    return list(by_name.values())


def _reading_order(path: str) -> tuple[int, str]:
    folders = (number for number, folder in enumerate(_FOLDERS) if path.startswith(folder))
    return next(folders, len(_FOLDERS)), path


def _services_in(script: str) -> list[ServiceDefinition]:
    services: list[ServiceDefinition] = []
    current = None
    code = "\n".join(line.partition("#")[0] for line in script.split("\n"))
    for line in code.replace("\\\n", " ").split("\n"):
        match [word.strip('"') for word in line.split()]:
            case ["service", name, program, *_]:
                current = ServiceDefinition(name, program)
                services.append(current)
            case ["on" | "import" | "service", *_]:
                current = None
            case ["interface", interface, instance] if current:
                current.interfaces.append(instance if interface == "aidl" else f"{interface}/{instance}")
            case [option, *_] if current:
                current.options.add(option)
    return services
