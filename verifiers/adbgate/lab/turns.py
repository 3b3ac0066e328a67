"""The order of the lease queue. A run takes all its devices at once or none, so no two can deadlock."""

from collections.abc import Collection, Sequence

from adbgate.lab.tickets import Ticket


def in_the_way(mine: Ticket, device: str, others: Sequence[Ticket]) -> list[Ticket]:
    """Return the tickets that hold the device, then those that wait for it ahead of `mine`."""
    rivals = [other for other in others if not mine.use == other.use == "look"]
    ahead = [one for one in rivals if not one.held and device in one.wanted and _place(one) < _place(mine)]
    return [*(other for other in rivals if device in other.held), *sorted(ahead, key=_place)]


def _place(ticket: Ticket) -> tuple[int, int]:
    """Return the queue's sort key. A run that a holder started goes first, since the holder waits for it."""
    return -ticket.depth, ticket.number


def worth_waiting_for(
    devices: Sequence[str], take: int, down: Collection[str], others: Sequence[Ticket]
) -> list[str]:
    """Return the devices to queue for.

    One that is down counts while a run may be rebooting it, or when too few others are left.
    """
    in_use = {device for other in others if other.use != "look" for device in other.held}
    good = [device for device in devices if device not in down or device in in_use]
    return good + [device for device in devices if device not in good][: max(0, take - len(good))]


def pick(mine: Ticket, take: int, others: Sequence[Ticket]) -> list[str]:
    """Return `take` free devices, idle ones before shared ones; or none if too few are free."""
    free = [device for device in mine.wanted if not in_the_way(mine, device, others)]
    shared = {device for other in others for device in other.held}
    return sorted(free, key=shared.__contains__)[:take] if len(free) >= take else []
