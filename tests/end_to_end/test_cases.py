"""Every case of cases.toml, against the real adb server and adbd."""

import json
import re
import sysconfig
import tomllib
from pathlib import Path

import pytest

from rig import run_on_rig

pytestmark = pytest.mark.rig

CHECKOUT = Path(__file__).parents[2]
SCRIPTS = Path(sysconfig.get_path("scripts"))
CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text())
EXIT_CODES = {"PASS": 0, "FAIL": 1, "INCOMPLETE": 1, "REFUSED": 2}
PLAIN_PYTEST_CASES = [
    "healthy",
    "java-crash",
    "package-disabled",
    "connection-drops-mid-answer",
    "serial-is-not-attached",
    "serial-is-empty",
]


def check_case(case: dict, command: list[str | Path], cwd: Path, reports: Path) -> None:
    bystander = {}
    run = run_on_rig(
        [*command, f"--report-dir={reports}", *case.get("args", [])],
        state=[case.get("device", {}), bystander],
        env=case.get("env"),
        cwd=cwd,
    )
    output, verdict = run.stdout + run.stderr, case["verdict"]

    assert run.returncode == EXIT_CODES[verdict], output
    assert re.search(case.get("says", ""), output, re.MULTILINE), output
    assert "Traceback" not in output
    assert run.calls[1] == []
    evidence = json.loads((reports / "evidence.json").read_text())
    if verdict == "REFUSED":
        assert run.stderr.strip()
        assert "RESULT PASS" not in run.stdout
        assert run.calls[0] == []
        assert evidence["result"] == "INCOMPLETE"
    else:
        assert run.last_line == f"RESULT {verdict}", output
        assert (evidence["result"], evidence["source"]) == (verdict, "device")
        assert f'<meta name="adbgate-result" content="{verdict}"' in (reports / "report.html").read_text()
        assert bool(re.search("<(failure|error)[ >/]", (reports / "junit.xml").read_text())) == (
            verdict != "PASS"
        )


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", CASES)
def test_adbgate_verify_gives_the_verdict(name, tmp_path):
    check_case(CASES[name], [SCRIPTS / "adbgate", "verify"], tmp_path, tmp_path / "reports")


@pytest.mark.parametrize("name", PLAIN_PYTEST_CASES)
def test_plain_pytest_in_the_checkout_gives_the_verdict(name, tmp_path):
    command = [SCRIPTS / "pytest", "-o", f"cache_dir={tmp_path / 'cache'}"]
    check_case(CASES[name], command, CHECKOUT, tmp_path / "reports")
