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
    NOT_APPLICABLE = "not_applicable"
    LEFT_OUT = "left_out"
    """The user's selection left it out: -k, -m, a node id, --deselect, --lf or --sw."""
    NOT_COLLECTED = "not_collected"
    """pytest did not find a check that the suite holds or passed over it, or the suite holds none."""
    NO_DEVICE = "no_device"
    """Its device was unreachable, lost, not leased, or not in the run."""
    NO_QUESTION = "no_question"
    """It asked the device nothing, so it proves nothing."""
    BLOCKED = "blocked"
    """An action before it did not succeed, or it failed on another of its devices."""
    STOPPED = "stopped"
    """The run ended before the check did."""
    IN_DOUBT = "in_doubt"
    """The run cannot be trusted, as when a plugin changed the order or pytest itself ended in an error."""
    NO_CHAIN = "no_chain"
    """A link from the sources to the device is missing, such as the build or the deployment."""
    NOT_RUN = "not_run"
    """Any of the eight above. Stored formats 1 and 2 do not say which."""


BUILD_CAUSES = frozenset({Cause.MISMATCH, Cause.MISSING, Cause.CRASHED, Cause.REBOOTED})

LAB_CAUSES = frozenset({Cause.QUERY_FAILED, Cause.TIMED_OUT, Cause.UNREACHABLE})
"""The device gave no usable answer, so the lab may be at fault and not the build."""

NOT_RUN_CAUSES = frozenset(
    {
        Cause.LEFT_OUT,
        Cause.NOT_COLLECTED,
        Cause.NO_DEVICE,
        Cause.NO_QUESTION,
        Cause.BLOCKED,
        Cause.STOPPED,
        Cause.IN_DOUBT,
        Cause.NO_CHAIN,
        Cause.NOT_RUN,
    }
)
"""The check was not carried out. Neither a waiver nor --allow-skip excuses that."""
