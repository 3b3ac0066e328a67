import pytest

from adbgate.spec.kinds.kernel_config import KernelConfigCheck
from support.fakes import BREAKAGES

OPTIONS = {"CONFIG_M": "m", "CONFIG_OFF": "n", "CONFIG_HEX": "0x10", "CONFIG_TEXT": r'"a \"b\""'}


@pytest.mark.parametrize(
    ("name", "table", "status"),
    [
        ("M", {}, "PASS"),
        ("M", {"equals": "y"}, "FAIL"),
        ("M", {"equals": "n"}, "FAIL"),
        ("M", {"absent": True}, "FAIL"),
        ("OFF", {}, "FAIL"),
        ("OFF", {"equals": "n"}, "PASS"),
        ("OFF", {"absent": True}, "PASS"),
        ("HEX", {"equals": 16}, "PASS"),
        ("HEX", {"equals": 10}, "FAIL"),
        ("TEXT", {"equals": 'a "b"'}, "PASS"),
        ("TYPO", {}, "FAIL"),
        ("TYPO", {"equals": "n"}, "SKIP"),
    ],
)
def test_verdicts(serve, name, table, status):
    assert (
        serve({"kernel_config": OPTIONS}).check(KernelConfigCheck, name=f"CONFIG_{name}", **table).status
        == status
    )


def test_a_kernel_without_the_file_is_skip(serve):
    line = serve().check(KernelConfigCheck, name="CONFIG_A", absent=True)
    assert (line.status, "CONFIG_IKCONFIG_PROC; turn that on" in line.message) == ("SKIP", True)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("config.gz", how)
    line = bench.check(KernelConfigCheck, name="CONFIG_A", absent=True)
    assert (line.status, line.cause) == ("FAIL", cause)
