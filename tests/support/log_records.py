"""Synthetic log records, and ways to lose them."""

from adbgate_fake import LogRecord

WITH_STATISTICS, WITHOUT_STATISTICS = {}, {"android": "14 QPR1"}
DENIAL = (
    "avc: denied { find } for scontext=u:r:sidebar_app:s0"
    " tcontext=u:object_r:sidebar_service:s0 tclass=service_manager permissive=0"
)


def line(message, **fields):
    return LogRecord.model_validate(
        {"message": message, "buffer": "main", "tag": "Sidebar", "priority": "I", **fields}
    )


def flood(buffer="main", repeat=3000):
    """More than a buffer of 64 KiB holds."""
    return line("x" * 100, tag="Busy", buffer=buffer, repeat=repeat)


def audit(serial, at="now", source="other"):
    text = f"type=1400 audit(0.0:{serial}): {DENIAL.replace('sidebar_app', source)}"
    return line(text, buffer="events", tag="auditd", at=at)
