"""Verifies ten times the usual devices and checks. Exits 1 if time grows faster than they, or at 500 MB."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memory import peak_bytes

from adbgate_fake import FakeServer, load_profile


def measure(devices: int = 1, checks: int = 0) -> tuple[float, float]:
    """The best of three runs, and the peak of a fourth. The fakes are served from this process."""
    seconds, peak = [], 0
    with FakeServer([load_profile("healthy")] * devices) as server, tempfile.TemporaryDirectory() as folder:
        serials = ",".join(server.serials)
        command = [sys.executable, "-P", "-m", "adbgate_cli", "verify", f"--serial={serials}"]
        if checks:
            Path(folder, "large.toml").write_text(spec_of(checks))
            command.append("large.toml")
        env = {"ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{server.port}"}
        for sampled in (False, False, False, True):
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)
            peak = peak_bytes(process) if sampled else peak
            if process.wait():
                sys.exit(f"{devices} devices did not pass")
            seconds += [] if sampled else [time.perf_counter() - started]
    print(f"{checks or 5} checks on {devices} devices: {min(seconds):.2f} s, {peak / 1e6:.0f} MB")
    return min(seconds), peak / 1e6


def spec_of(checks: int) -> str:
    """Half of the checks share one query, and each of the others has a query of its own."""
    return "".join(
        f'[[property]]\nname = "ro.build.id"\nmatches = ".|{n}"\n[[command]]\nrun = "echo {n}"\n'
        for n in range(checks // 2)
    )


def is_linear(usual: tuple[float, float], tenfold: tuple[float, float]) -> bool:
    (few, _), (many, megabytes) = usual, tenfold
    print(f"ratio {many / few:.1f}")
    return many <= 10 * few and megabytes < 500


if __name__ == "__main__":
    by_devices = is_linear(measure(devices=20), measure(devices=200))
    by_checks = is_linear(measure(checks=200), measure(checks=2000))
    sys.exit(not (by_devices and by_checks))
