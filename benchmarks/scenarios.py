"""What the benchmark runs. A new measurement is one more entry in SCENARIOS."""

import sysconfig
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SCRIPTS = Path(sysconfig.get_path("scripts"))


@dataclass(frozen=True)
class Contender:
    """A command, run in the checkout. In its words, {serial}, {serials} and {reports} are filled in."""

    name: str
    command: list[str]
    last_line: str = "RESULT PASS"


@dataclass(frozen=True)
class Scenario:
    """One boot of the rig. Ratios are to `baseline`; the targets and the memory figure are `subject`'s."""

    title: str
    baseline: Contender
    subject: Contender
    others: tuple[Contender, ...] = ()
    state: dict = field(default_factory=dict)
    devices: int = 1
    highest_ratio: float | None = None

    @property
    def contenders(self) -> tuple[Contender, ...]:
        return (self.baseline, self.subject, *self.others)


SLOW_DEVICE = tomllib.loads((CHECKOUT / "tests/rig/slow-device.toml").read_text())
OPTIONS = ["--serial={serial}", "--report-dir={reports}"]
SCRIPT = Contender("sequential.sh", ["sh", str(CHECKOUT / "benchmarks/sequential.sh")], last_line="")
VERIFY = Contender("adbgate verify", [str(SCRIPTS / "adbgate"), "verify", *OPTIONS])
PYTEST = Contender("pytest --serial", [str(SCRIPTS / "pytest"), *OPTIONS])


def large_spec() -> str:
    path = CHECKOUT / "reports/benchmark-500.toml"
    services = (f'[[service]]\nname = "stock_{n}"\n' for n in range(280))
    packages = (f'[[package]]\nname = "com.android.stock{n}"\n' for n in range(220))
    path.write_text("".join([*services, *packages]))
    return str(path)


LARGE_SPEC = Contender("500-check spec", [*VERIFY.command, large_spec()])
SCRIPTS_AT_ONCE = Contender(
    "20 x sequential.sh",
    [
        "sh",
        "-c",
        'for s in $(echo {serials} | tr , " "); do ANDROID_SERIAL=$s sh "$0" & done; wait',
        SCRIPT.command[1],
    ],
    last_line="",
)
FLEET = Contender("adbgate verify", [*VERIFY.command[:2], "--serial={serials}", "--report-dir={reports}"])

SCENARIOS = {
    "slow": Scenario(
        "Five checks, slow-device.toml", SCRIPT, VERIFY, (PYTEST,), state=SLOW_DEVICE, highest_ratio=1
    ),
    "instant": Scenario("Five checks, no modelled delay", SCRIPT, VERIFY, (PYTEST,)),
    "spec": Scenario("500 checks, slow-device.toml", VERIFY, LARGE_SPEC, state=SLOW_DEVICE, highest_ratio=3),
    "fleet": Scenario(
        "20 devices, slow-device.toml", SCRIPTS_AT_ONCE, FLEET, state=SLOW_DEVICE, devices=20, highest_ratio=1
    ),
}
