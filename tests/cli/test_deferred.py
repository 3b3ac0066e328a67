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


def test_adbutils_loads_without_pillow_and_leaves_the_real_one_to_others():
    program = """
import sys
from adbgate_cli.deferred import without_pillow
with without_pillow():
    import adbgate.adb.wire
print("PIL._imaging" in sys.modules)
from PIL import Image
print(type(Image.new("L", (1, 1))) is Image.Image)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\nTrue\n"
