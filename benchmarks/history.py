"""Times `adbgate history` on synthetic reports, against reading and parsing their JSON once.

Usage: python benchmarks/history.py [REPORTS] [FOLDER]

With FOLDER, the reports, a policy and the page stay there, to be looked at.
"""

import copy
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

ADBGATE = [sys.executable, "-m", "adbgate_cli"]
PRODUCTS = ("aosp_cf_x86_64_phone", "aosp_cf_x86_64_auto")
DEVICES = 4
ROUNDS = 5
MOST_TIMES, MOST_MEGABYTES = 3, 500
PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).glob("*/evidence.json"):
    json.loads(path.read_bytes())
"""


def one_real_report(folder: Path) -> dict:
    subprocess.run([*ADBGATE, "verify", "--demo", f"--report-dir={folder}"], check=True, capture_output=True)
    return json.loads((folder / "evidence.json").read_bytes())


def varied(report: dict, number: int, total: int, chance: random.Random) -> dict:
    """Each build runs on four devices of two products. It has a step, a sick device and a late crash."""
    report = copy.deepcopy(report)
    build, product, unit = number // (2 * DEVICES), PRODUCTS[number // DEVICES % 2], number % DEVICES
    when = (datetime.now(UTC) - timedelta(hours=total - number)).isoformat()
    report |= {"format_version": 2, "source": "device", "run_id": f"run-{number}"}
    report |= {"started_at": when, "finished_at": when}
    report["options"]["fake_device"] = None
    device = report["devices"][0]
    device |= {
        "host": f"lab-{number % (2 * DEVICES)}",
        "boot_ids": [f"b{number}"],
        "closing_boot_id": f"b{number}",
    }
    device["fingerprint"] = f"generic/{product}/vsoc:15/AP4A/{1000 + build}:userdebug/test-keys"
    device["build"]["ro.product.name"] = product
    value = chance.gauss(420 if number > total * 0.6 else 350, 12)
    values = {"count": 1, "least": value, "mean": value, "most": value}
    launch = {
        "device": device["name"],
        "check": report["checks"][-1]["id"],
        "name": "launch time",
        "unit": "ms",
    }
    report["measurements"] = [launch | values | {"points": [{"first_round": 1, "last_round": 1} | values]}]
    if unit == 2 and build % 3 == 1:
        report["checks"][3] |= {"status": "FAIL", "cause": "missing", "message": "not registered"}
        report["result"] = "FAIL"
    if number > total * 0.9 and product == PRODUCTS[1]:
        crash = "com.android.sidebar: java.lang.NullPointerException"
        report["checks"][2] |= {
            "status": "FAIL",
            "cause": "crashed",
            "message": f"has {crash}",
            "crashes": [crash],
        }
        report["result"] = "FAIL"
    return report


def timed(command: list[str]) -> tuple[float, float]:
    """The seconds, and the peak in megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def main(total: int, folder: Path) -> int:
    report, chance = one_real_report(folder / "real"), random.Random(1)
    for number in range(total):
        (run := folder / "runs" / f"{number:05}").mkdir(parents=True)
        (run / "evidence.json").write_text(json.dumps(varied(report, number, total, chance), indent=1))
    (folder / "release.toml").write_text("".join(f'[[require]]\nproduct = "{name}"\n' for name in PRODUCTS))
    history = [*ADBGATE, "history", str(folder / "runs"), f"--report-dir={folder}"]
    rounds = [
        (timed([sys.executable, "-c", PARSE, str(folder / "runs")]), timed(history)) for _ in range(ROUNDS)
    ]
    parsing, ours = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
    peak = max(each[1][1] for each in rounds)
    print(f"parsing {parsing:.2f} s, history {ours:.2f} s ({ours / parsing:.1f}x), {peak:.0f} MB")
    return ours > MOST_TIMES * parsing or peak > MOST_MEGABYTES


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(
            main(int(sys.argv[1]) if sys.argv[1:] else 5000, Path(sys.argv[2] if sys.argv[2:] else scratch))
        )
