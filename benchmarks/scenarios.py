"""What the benchmark runs. A new measurement is one more entry in SCENARIOS."""

import sys
import sysconfig
import tomllib
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SCRIPTS = Path(sysconfig.get_path("scripts"))


@dataclass(frozen=True)
class Contender:
    """A command, run in the checkout. In its words, {serials} and {reports} are filled in."""

    name: str
    command: list[str]
    last_line: str = "RESULT PASS"


@dataclass(frozen=True)
class Scenario:
    """One boot of the rig, in which the commands take turns."""

    title: str
    subject: Contender
    peers: tuple[tuple[Contender, float | None], ...]
    """Each with the goal: the highest ratio of the subject's time to its own."""
    devices: int = 1

    @property
    def contenders(self) -> tuple[Contender, ...]:
        return (self.subject, *(peer for peer, _ in self.peers))


def large_spec() -> str:
    """200 checks of eight kinds."""
    tables = [f'[[service]]\nname = "stock_{n}"' for n in range(80)]
    tables += [f'[[package]]\nname = "com.android.stock{n}"' for n in range(70)]
    tables += [f'[[property]]\nname = "ro.build.id"\nmatches = "^RIG|{n}"' for n in range(30)]
    tables += [f'[[file]]\npath = "/system/bin/{name}"' for name in TOOLS.split()]
    tables += [f'[[process]]\nname = "{name}"' for name in ("system_server", "surfaceflinger", "logd")]
    tables += [
        '[[init_service]]\nname = "logd"',
        '[[selinux]]\nmode = "enforcing"',
        '[[mount]]\npath = "/proc"',
    ]
    path = CHECKOUT / "reports/benchmark-200.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(tables))
    return str(path)


DEVICE = tomllib.loads((CHECKOUT / "tests/rig/remembering-device.toml").read_text())
# On a debuggable build Mobly would first run `adb root`, which the rig lacks.
DEVICE["props"] = {"ro.debuggable": "0", "ro.build.type": "user"}
TOOLS = "cat date ls ps id df du rm mv cp ln sh head tail"
OPTIONS = ["--serial={serials}", "--report-dir={reports}"]
SCRIPT = Contender("sequential.sh", ["sh", str(CHECKOUT / "benchmarks/sequential.sh")], last_line="")
AT_ONCE = 'for s in $(echo {serials} | tr , " "); do ANDROID_SERIAL=$s sh "$0" & done; wait'
SCRIPTS_AT_ONCE = Contender("20 x sequential.sh", ["sh", "-c", AT_ONCE, SCRIPT.command[1]], last_line="")
MOBLY = Contender(
    "Mobly", [sys.executable, str(CHECKOUT / "benchmarks/mobly_peer.py"), "{serials}", "{reports}"]
)
VERIFY = Contender("adbgate verify", [str(SCRIPTS / "adbgate"), "verify", *OPTIONS])
PYTEST = Contender("pytest --serial", [str(SCRIPTS / "pytest"), *OPTIONS])
LARGE_SPEC = Contender("200-check spec", [*VERIFY.command, large_spec()])

SCENARIOS = {
    "one": Scenario("Five checks, one device", VERIFY, ((SCRIPT, 1.1), (MOBLY, 0.9), (PYTEST, None))),
    "fleet": Scenario("Five checks, 20 devices", VERIFY, ((SCRIPTS_AT_ONCE, 1.0), (MOBLY, 0.45)), devices=20),
    "spec": Scenario("200 mixed checks, one device", LARGE_SPEC, ((VERIFY, 2.0),)),
}
