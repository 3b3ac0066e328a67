"""Did the device finish booting?"""

from adbgate.diagnosis.leads import BOOT_TROUBLE
from adbgate.finding import Finding, failed, passed
from adbgate.probe import Probe
from adbgate.queries.properties import BOOT_COMPLETED
from adbgate.text import quote


def boot_completed(probe: Probe) -> Finding:
    value = probe.ask(BOOT_COMPLETED)
    if value == "1":
        return passed("= 1")
    probe.leads += BOOT_TROUBLE
    return failed(
        f"= {quote(value)}" if value else "is not set: the device has not finished booting",
        expected="1",
        seen=quote(value) if value else "no value (--wait=SECONDS waits for a boot)",
        command=BOOT_COMPLETED.command,
    )
