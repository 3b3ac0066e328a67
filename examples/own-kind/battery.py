import re

from adbgate import Answer, Device, Finding, Garbled, Kind, failed, passed


def parse_level(answer: Answer) -> int:
    # dumpsys exits 0 even when the service is missing.
    if not (row := re.search(r"^ +level: ([0-9]+)$", answer.stdout, re.MULTILINE)):
        raise Garbled("no battery level in the answer")
    return int(row[1])


class Battery(Kind):
    at_least: int

    def subject(self) -> str:
        return "battery"

    def check(self, device: Device) -> Finding:
        level = device.ask(["dumpsys", "battery"], parse_level)
        if level >= self.at_least:
            return passed(f"at {level}%")
        return failed(f"at {level}%", expected=f"at least {self.at_least}%", seen=f"{level}%")
