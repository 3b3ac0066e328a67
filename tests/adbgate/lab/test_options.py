from argparse import ArgumentParser

import pytest

from adbgate._util.refusal import Refused
from adbgate.lab import option_flags, options


def validate(line, **environ):
    parser = ArgumentParser()
    option_flags.declare(parser.add_argument)
    return options.validate(parser.parse_args(line.split()), environ, "adbgate verify")


def test_the_serial_option_beats_the_variable_and_a_fake_ignores_it():
    assert [target.serial for target in validate("--serial=a", ANDROID_SERIAL="b").targets] == ["a"]
    assert [target.serial for target in validate("", ANDROID_SERIAL="b").targets] == ["b"]
    fake = validate("--fake-device=healthy", ANDROID_SERIAL="b")
    assert (fake.source, fake.targets) == ("fake", ())


def test_values_reach_the_run():
    run = validate("--demo --since=5.25 --allow-restarts=2 --wait=.5 --query-timeout=7 --allow-skip").run
    assert (run.since, run.allow_restarts, run.wait, run.query_timeout) == ("5.25", 2, 0.5, 7)
    assert run.allow_skip


def test_a_pool_beats_the_variable_and_adds_up():
    chosen = validate("--pool=a,b --pool=c", ANDROID_SERIAL="d")
    assert [target.serial for target in chosen.targets] == ["a", "b", "c"]
    assert (chosen.take, chosen.lease_wait) == (1, 600)


def test_fakes_waivers_and_tags_add_up():
    run = validate("--fake-device=a,b --fake-device=a --waivers=v --waivers=w --tags=y --tags=x").run
    assert options.profiles_in(run.fake_device) == ["a", "b", "a"]
    assert (run.waivers, run.tags) == (["v", "w"], ["x", "y"])


def test_a_comma_in_the_path_of_a_profile_does_not_split_it(tmp_path):
    (tmp_path / "a,b.toml").touch()
    assert options.profiles_in("a,b.toml", str(tmp_path)) == ["a,b.toml"]


def test_an_empty_serial_does_not_fall_back_to_the_variable():
    with pytest.raises(Refused, match="--serial is empty"):
        validate("--serial=", ANDROID_SERIAL="b")


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("", "never picks one"),
        ("--serial=a --demo", "cannot go with a fake"),
        ("--serial=a --allow-skip", "only with a fake"),
        ("--demo --fake-device=healthy", "cannot go with --fake-device"),
        ("--fake-device=", "is empty"),
        ("--fake-device= --fake-device=healthy", "is empty"),
        ("--replay=a --replay=b", "more than once"),
        ("--demo --since=", "not epoch seconds"),
        ("--demo --since=1e9", "not epoch seconds"),
        ("--demo --allow-restarts=-1", "not a whole number"),
        ("--demo --wait=nan", "not a number of seconds"),
        ("--demo --query-timeout=0", "more than 0"),
        ("--pool=a,b --take=3", "not from 1 to 2"),
        ("--pool=a,b --take=0", "not from 1 to 2"),
        ("--pool=a,a,localhost:1,127.0.0.1:1 --take=3", "not from 1 to 2"),
        ("--pool=a,b --take=all", "not a whole number"),
        ("--serial=a --take=1", "needs --pool"),
        ("--pool=a --serial=b", "cannot go with --serial"),
        ("--pool=a --cvd-group=g", "cannot go with --cvd-group"),
        ("--pool=a --demo", "cannot go with --demo"),
        ("--pool=a --replay=file", "cannot go with --replay"),
        ("--pool=", "--pool is empty"),
        ("--pool=a,,b", "not a serial"),
        ("--serial=a --lease-wait=-1", "not a number of seconds"),
    ],
)
def test_a_bad_option_is_refused_with_the_reason(line, why):
    with pytest.raises(Refused, match=why):
        validate(line)
