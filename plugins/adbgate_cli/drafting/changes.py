"""What is new between two snapshots."""

from collections.abc import Iterator

from adbgate_cli.drafting.snapshot import Snapshot
from adbgate_cli.drafting.tables import Subject
from adbgate_cli.drafting.volatile import is_volatile_property, runs_on_demand

_ON_DEMAND = "it runs on demand"


def changes(before: Snapshot, now: Snapshot) -> Iterator[tuple[Subject, str]]:
    """Each new thing, and the reason to leave it out, if there is one."""
    for name in sorted(now.services.keys() - before.services.keys()):
        yield Subject("service", name), _ON_DEMAND * runs_on_demand(name)
    for name in sorted(set(now.packages) - set(before.packages)):
        yield Subject("package", name), ""
    for name in sorted(now.init_services.keys() - before.init_services.keys()):
        yield Subject("init_service", name), _ON_DEMAND * runs_on_demand(name)
    for name, value in sorted(now.properties.items()):
        if value and value != before.properties.get(name):
            yield Subject("property", name), "it looks volatile" * is_volatile_property(name, value)
