"""Why a check ended as it did. Errors carry one too, so this imports nothing that is slow."""

from enum import StrEnum


class Cause(StrEnum):
    """Why a check ended as it did."""

    OK = "ok"
    MISMATCH = "mismatch"
    MISSING = "missing"
    CRASHED = "crashed"
    REBOOTED = "rebooted"
    QUERY_FAILED = "query_failed"
    TIMED_OUT = "timed_out"
    UNREACHABLE = "unreachable"
    TEST_ERROR = "test_error"
    UNOBSERVABLE = "unobservable"
    SKIPPED = "skipped"
    NOT_RUN = "not_run"
    NOT_APPLICABLE = "not_applicable"


LAB_CAUSES = frozenset({Cause.QUERY_FAILED, Cause.TIMED_OUT, Cause.UNREACHABLE})
"""The device gave no usable answer, so the lab may be at fault and not the build."""
