import pytest

from adbgate.model.finding import failed
from adbgate.monitors.boot import boot_completed

COMMAND = "getprop sys.boot_completed"


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("value", ["0", "11", "1 ", "true", "1\n1", "1]\nx"])
def test_anything_but_exactly_1_fails(serve, value, shared):
    probe = serve({"properties": {"sys.boot_completed": value}}).probe(shared=shared)
    assert boot_completed(probe) == failed(f'= "{value}"', expected="1", seen=f'"{value}"', command=COMMAND)


def test_an_unset_property_points_to_the_wait_option(serve):
    assert boot_completed(serve({"properties": {"sys.boot_completed": False}}).probe(shared=True)) == failed(
        "is not set: the device has not finished booting",
        expected="1",
        seen="no value (--wait=SECONDS waits for a boot)",
        command=COMMAND,
    )


def test_another_propertys_value_cannot_pass_for_it(serve):
    bench = serve({"properties": {"sys.boot_completed": "0", "z": "]\n[sys.boot_completed]: [1"}})
    assert bench.judge(boot_completed).message == '= "0"'


@pytest.mark.parametrize(
    "listing",
    ["[a]: [x]\nnoise\n[sys.boot_completed]: [1]\n", "[sys.boot_completed]: [1]\n[sys.c++]: [x]\n"],
    ids=["noise before it", "an odd name after it"],
)
def test_a_stray_line_in_the_list_does_not_fail_a_booted_device(serve, listing):
    assert serve({"commands": [{"run": "getprop", "stdout": listing}]}).judge(boot_completed).status == "PASS"


def test_a_value_that_poses_as_the_entry_does_not_pass(serve):
    posing = {"sys.boot_completed": False, "sys.boot.reason": "reboot]\n[sys.boot_completed]: [1"}
    assert boot_completed(serve({"properties": posing}).probe(shared=True)).status == "FAIL"
