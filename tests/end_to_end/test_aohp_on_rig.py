"""The AOHP suite against a device that is not AOHP."""

import re

import pytest

from rig import run_on_rig
from support.runs import VERIFY

pytestmark = pytest.mark.rig


def test_a_plain_device_fails_and_each_missing_service_is_named(tmp_path):
    run = run_on_rig([*VERIFY, "aohp", "--report-dir=out"], cwd=tmp_path)
    missing = re.findall(r"^FAIL  service (aohp_\w+) not registered", run.stdout, re.MULTILINE)
    assert (len(set(missing)), run.stdout.splitlines()[-1]) == (11, "RESULT FAIL"), run.stdout
    assert "Traceback" not in run.stdout + run.stderr
