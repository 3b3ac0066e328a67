import pytest


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("", "all off work"),
        ("--user 0", "all off"),
        ("-e --user 10", "all work"),
        ("-d --user current", "off"),
        ("--user 99", ""),
    ],
)
def test_packages_are_listed_by_user_and_state(connect_to_fake, options, names):
    packages = {"x.all": {}, "x.off": {"enabled": False}, "x.work": {"users": [10]}}
    listed = connect_to_fake({"users": [0, 10], "packages": packages}).out(f"pm list packages {options} x.")
    assert listed.split() == [f"package:x.{name}" for name in names.split()]


def test_a_locked_user_fails_only_the_lists_that_include_it(connect_to_fake):
    client = connect_to_fake({"current_user": 10, "locked_users": [150]})
    assert client.out("am get-current-user") == "10\n"
    assert client.out("pm list packages --user 10").count("\n") == 222
    assert client.shell("pm list packages")[::2] == ("", 255)


def test_pm_fails_without_its_service(connect_to_fake):
    answer = connect_to_fake({"services": {"package": False}}).shell("pm list packages")
    assert answer == ("", "cmd: Can't find service: package\n", 20)
