"""Did the device finish booting?"""

from adbgate._util.text import quote
from adbgate.android.likely_causes import BOOT_TROUBLE
from adbgate.android.properties import BOOT_COMPLETED
from adbgate.model.finding import Finding, failed, passed
from adbgate.session.probe import Probe


def boot_completed(probe: Probe) -> Finding:
    value = probe.ask(BOOT_COMPLETED)
    if value == "1":
        return passed("= 1")
    probe.likely_causes += BOOT_TROUBLE
    return failed(
        f"= {quote(value)}" if value else "is not set: the device has not finished booting",
        expected="1",
        seen=quote(value) if value else "no value (--wait=SECONDS waits for a boot)",
        command=BOOT_COMPLETED.command,
    )
