"""Names a failure in words that stay the same from one run, or device, to the next."""

import re

from adbgate.model.record import CheckResult, Role

_VARYING = re.compile(
    r"""
      \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b  # a UUID
    | (?<=\w@)[0-9a-f]{1,16}\b                         # Java's Object.toString
    | (?<=\{)[0-9a-f]{4,8}(?=\ )                       # Window{3fa9c1 u0 ...}
    | \b(?=[a-f]*[0-9])[0-9a-f]{6,}\b                  # a bare address
    | (?<=/~~)[\w-]+== | (?<=-)[\w-]{22}==             # the random folders under /data/app
    | \b[tu][0-9]+(?:_?[ai][0-9]+)?\b                  # a task, a user or a uid
    | (?:(?<!\w)-)?\b[0-9]\w*(?:[.:+-][0-9]\w*)*       # a number, with its unit; a date or time
    """,
    re.VERBOSE,
)


def steady(text: str) -> str:
    """Return the text with `N` for each pid, address, time and other number."""
    return _VARYING.sub("N", text)


def crash_signature(process: str, cause: str) -> str:
    """Return `PROCESS: CAUSE`, which is equal for two occurrences of one crash."""
    return f"{process or 'an unnamed process'}: {steady(cause)}"


def process_in(signature: str) -> str:
    return signature.partition(": ")[0]


def lasting_id(result: CheckResult) -> str:
    """Return what a result is known by in other runs.

    That is its id, but a fault of the run may have a new id each time, and goes by its subject.
    """
    return f"run:{result.subject}" if result.role is Role.RUN else result.id
