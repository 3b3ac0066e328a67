"""Verifies 20 and 200 fake devices. Exits 1 if the time grows faster than the fleet, or at 500 MB."""

import subprocess
import sys
import tempfile
import time

from memory import peak_bytes

from adbgate_fake import FakeServer, load_profile


def measure(devices: int) -> tuple[float, float]:
    """The best of three runs, and the peak of a fourth. The fakes are served from this process."""
    seconds, peak = [], 0
    with FakeServer([load_profile("healthy")] * devices) as server, tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-P",
            "-m",
            "adbgate_cli",
            "verify",
            "--serial=" + ",".join(server.serials),
        ]
        env = {"ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{server.port}"}
        for sampled in (False, False, False, True):
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)
            peak = peak_bytes(process) if sampled else peak
            if process.wait():
                sys.exit(f"{devices} devices did not pass")
            seconds += [] if sampled else [time.perf_counter() - started]
    print(f"{devices} devices: {min(seconds):.2f} s, {peak / 1e6:.0f} MB")
    return min(seconds), peak / 1e6


if __name__ == "__main__":
    (few, _), (many, megabytes) = measure(20), measure(200)
    print(f"ratio {many / few:.1f}")
    sys.exit(many > 10 * few or megabytes >= 500)
