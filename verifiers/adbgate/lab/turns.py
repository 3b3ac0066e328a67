"""Whose turn it is. A run takes all its devices at once or none, so no two can wait for each other."""

from collections.abc import Collection, Sequence

from adbgate.lab.tickets import Ticket


def in_the_way(mine: Ticket, device: str, others: Sequence[Ticket]) -> list[Ticket]:
    """Those who hold the device, and then those who wait for it ahead of `mine`."""
    rivals = [other for other in others if not mine.use == other.use == "look"]
    ahead = [one for one in rivals if not one.held and device in one.wanted and _place(one) < _place(mine)]
    return [*(other for other in rivals if device in other.held), *sorted(ahead, key=_place)]


def _place(ticket: Ticket) -> tuple[int, int]:
    """A run that a holder started goes first: the holder waits for it, and the queue waits for the holder."""
    return -ticket.depth, ticket.number


def worth_waiting_for(
    devices: Sequence[str], take: int, down: Collection[str], others: Sequence[Ticket]
) -> list[str]:
    """A device that is down counts while a run may be rebooting it, or when too few others are left."""
    in_use = {device for other in others if other.use != "look" for device in other.held}
    good = [device for device in devices if device not in down or device in in_use]
    return good + [device for device in devices if device not in good][: max(0, take - len(good))]


def pick(mine: Ticket, take: int, others: Sequence[Ticket]) -> list[str]:
    """Nothing unless there are enough. An idle device goes before one that would be shared."""
    free = [device for device in mine.wanted if not in_the_way(mine, device, others)]
    shared = {device for other in others for device in other.held}
    return sorted(free, key=shared.__contains__)[:take] if len(free) >= take else []
