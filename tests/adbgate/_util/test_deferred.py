import subprocess
import sys

PROGRAM = """
import sys
import adbgate.adb.wire, adbutils.install, adbutils.screenshot
print({"urllib3", "PIL._imaging", "requests", "PIL.Image"} & sys.modules.keys())
print(adbutils.install.requests.codes.ok, adbutils.screenshot.Image.new("L", (2, 1)).size)
import requests.exceptions
from PIL import Image
print(type(Image.new("L", (1, 1))) is Image.Image)
"""


def test_adbutils_loads_without_requests_and_pillow_and_both_still_work():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert printed.splitlines() == ["set()", "200 (2, 1)", "True"]
