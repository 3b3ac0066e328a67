import subprocess
import sys

PROGRAM = """
import sys
from adbgate_cli.deferred import defer
defer("requests")
import adbgate.adb.wire, adbutils.install
print("urllib3" in sys.modules, adbutils.install.requests.codes.ok, "urllib3" in sys.modules)
"""


def test_adbutils_loads_without_requests_until_it_is_used():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "False 200 True\n"
