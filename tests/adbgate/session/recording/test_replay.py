import json
import pickle
from argparse import ArgumentParser
from contextlib import ExitStack

import pytest

from adbgate._util.refusal import Refused
from adbgate.lab import option_flags, options
from adbgate.lab.fake import with_fake_served
from adbgate.lab.lab import Lab
from adbgate.model.errors import QueryFailed
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Setup
from adbgate.session.probe import Probe
from adbgate.session.recording.contents import SIZE_LIMIT
from adbgate.session.recording.files import save
from adbgate.spec.judging import SpecCheck
from adbgate.spec.kinds.init_service import InitServiceCheck
from adbgate.spec.kinds.package import PackageCheck
from adbgate.spec.kinds.process import ProcessCheck
from adbgate.spec.kinds.property import PropertyCheck
from adbgate.spec.loading import load_spec
from adbgate.suites import test_sidebar as sidebar
from adbgate.version import __version__
from support.fakes import device_with, line_of
from support.five_checks import conclusion
from support.runs import CHECKOUT
from support.sidebar_profiles import SIDEBAR_PROFILES

EXAMPLE = CHECKOUT / "examples/dev-sidebar"
HEALTHY = "--fake-device=healthy"


def chosen(*args):
    parser = ArgumentParser()
    option_flags.declare(parser.add_argument)
    return pickle.loads(pickle.dumps(options.validate(parser.parse_args(args), {"ANDROID_SERIAL": ""}, "")))


def run(suite, *args, close=True):
    """What `suite` gives on each device, and the lines that the run adds."""
    given, collector = chosen(*args), ResultCollector()
    with ExitStack() as cleanup:
        lab = Lab(with_fake_served(given, cleanup), collector.add)
        collector.add(Setup(given.source, given.run, tuple(lab.names), None))
        for name in lab.names:
            lab.open(name)
        seen = [suite(watch) for watch in map(lab.ready, lab.names) if watch.reachable]
        if close:
            lab.close()
    record = collector.close("run", "2026-03-01T12:00:00+00:00")
    if given.record:
        save(collector.recording, record)
    return seen, [(c.subject, c.status, c.cause, c.message) for c in record.checks if c.status == "FAIL"]


def bundled(watch):
    found = []
    for name, test in vars(sidebar).items():
        if name.startswith("test_"):
            try:
                device = device_with(watch, Probe(watch.session, watch.session.answers.current))
                found.append(conclusion(test, device))
            except QueryFailed as error:
                found.append((error.cause, error.reason, error.stdout, error.stderr, error.exit_code))
    return found


def spec(path):
    def lines(watch):
        checks = [line_of(check, watch) for check in load_spec(path).checks]
        return [{**vars(c), "duration_ms": 0, "commands": len(c.commands)} for c in checks]

    return lines


def shell(*commands):
    def ask(watch):
        try:
            return [device_with(watch, Probe(watch.session)).shell(command).stdout for command in commands]
        except QueryFailed as error:
            return error.reason

    return ask


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.json"


@pytest.mark.exhaustive
@pytest.mark.parametrize("profile", SIDEBAR_PROFILES)
def test_a_bundled_profile_replays_alike(profile, file):
    live = run(bundled, f"--fake-device={profile}", f"--record={file}", "--query-timeout=0.3")
    assert run(bundled, f"--replay={file}") == live


@pytest.mark.parametrize("fake", ["passing", "panel-is-empty", "denied", "anr"])
def test_the_example_replays_alike(fake, file):
    suite = spec(EXAMPLE / "verify.toml")
    live = run(suite, f"--fake-device={EXAMPLE}/fakes/{fake}.toml", f"--record={file}")
    assert run(suite, f"--replay={file}") == live


def test_a_poll_makes_the_recorded_attempts(file, tmp_path):
    (path := tmp_path / "poll.toml").write_text('[[service]]\nname = "absent"\nwithin = 0.2\n')
    live = run(spec(path), HEALTHY, f"--record={file}")
    assert live[0][0][0]["cause"] == "missing"
    assert run(spec(path), f"--replay={file}") == live


def test_a_reboot_replays_and_cannot_be_left_out(file):
    def reboot(watch):
        device_with(watch, Probe(watch.session)).reboot()

    assert run(reboot, HEALTHY, f"--record={file}", "--wait=5") == ([None], [])
    assert run(reboot, f"--replay={file}") == ([None], [])
    assert [line[0] for line in run(shell(), f"--replay={file}")[1]] == ["closing look"]


def test_a_slow_boot_replays_with_the_log_that_was_followed_through_it(file, tmp_path, clock):
    (profile := tmp_path / "slow.toml").write_text('startup_seconds = 3\npin = "typed"')

    def reboot(watch):
        watch.follow_log()
        watch.wait_for_log()
        (device := device_with(watch, Probe(watch.session))).reboot()
        return len(device.log("never")), watch.session.log.boots[-1].is_followed_from_boot

    assert run(reboot, f"--fake-device={profile}", f"--record={file}") == ([(0, True)], [])
    assert run(reboot, f"--replay={file}") == ([(0, True)], [])


def test_only_recorded_questions_are_answered_and_each_once(file):
    run(shell("echo a"), HEALTHY, f"--record={file}")
    assert run(shell("echo a"), f"--replay={file}") == ([["a\n"]], [])
    assert run(shell("echo b"), f"--replay={file}")[0] == ["not in the recording"]
    assert run(shell("echo a", "echo a"), f"--replay={file}")[0] == ["asked more often than it was recorded"]


@pytest.mark.parametrize(("release", "status"), [("0.2.0", "PASS"), (__version__, "FAIL")])
def test_only_an_earlier_release_is_spared_a_question_that_hardens_a_check(file, release, status):
    def table(**keys):
        return lambda watch: line_of(SpecCheck("a", PropertyCheck(**keys)), watch)

    run(table(name="sys.boot_completed", equals="1"), HEALTHY, f"--record={file}")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"adbgate_version": release}))
    [line], _ = run(table(name="vendor.debug", absent=True), f"--replay={file}")
    assert (line.status, bool(line.notes), line.not_recorded) == (status, status == "PASS", status == "FAIL")


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        (InitServiceCheck(name="gone", absent=True), "cat /apex/apex-info-list.xml"),
        (ProcessCheck(name="gone", if_missing="n/a"), "getprop"),
        (PackageCheck(name="org.example.gone", absent=True), "pm list packages --apex-only"),
    ],
)
def test_a_new_question_leaves_an_earlier_releases_answer_to_the_check_that_asked(file, kind, command):
    def suite(watch):
        watch.session.transport.replays_earlier_release = True
        watch.session.answers.drop()
        line = line_of(SpecCheck("a", kind), watch)
        return line.status, bool(line.notes), shell(command)(watch)

    live = run(suite, HEALTHY, f"--record={file}")
    assert live[0][0][:2] in [("PASS", True), ("N/A", True)]
    assert run(suite, f"--replay={file}") == live


def test_spare_answers_do_not_stand_in_for_a_closing_look(file):
    run(shell("cat /proc/sys/kernel/random/boot_id"), HEALTHY, f"--record={file}", close=False)
    assert run(shell(), f"--replay={file}")[1] == [
        ("closing look", "FAIL", "query_failed", "query failed: not in the recording's closing look")
    ]


def test_options_come_from_the_recording_unless_given(file):
    run(shell(), HEALTHY, f"--record={file}", "--since=12.5", "--allow-restarts=2")
    taken, given = chosen(f"--replay={file}").run, chosen(f"--replay={file}", "--allow-restarts=0").run
    assert (taken.since, taken.allow_restarts, given.since, given.allow_restarts) == ("12.5", 2, "12.5", 0)


@pytest.mark.parametrize(
    "other", ["--serial=a", "--cvd-group=g", HEALTHY, "--demo", "--allow-skip", "--record=x"]
)
def test_a_replay_goes_with_no_other_source(other):
    with pytest.raises(Refused, match=f"cannot go with {other.partition('=')[0]}$"):
        chosen("--replay=x", other)


@pytest.mark.parametrize(("name", "why"), [(".", "exists already"), ("no/run.json", "cannot be written")])
def test_a_bad_place_is_refused(tmp_path, name, why):
    with pytest.raises(Refused, match=why):
        chosen(HEALTHY, f"--record={tmp_path / name}")


def test_a_bad_file_is_refused(file):
    run(shell(), HEALTHY, f"--record={file}")
    good = json.loads(file.read_text())
    for text, why in [
        (file.read_text()[:-9], "cut short"),
        ("[]", "not a recording"),
        (json.dumps(good | {"format_version": 4}), "has format_version 4, and this adbgate reads up to 3"),
        (json.dumps(good | {"devices": []}), "damaged: devices"),
        (json.dumps(good | {"devices": good["devices"] * 2}), "two devices have one name"),
        (json.dumps(good | {"since": "soon"}), "damaged"),
    ]:
        file.write_text(text)
        with pytest.raises(Refused, match=why):
            chosen(f"--replay={file}")
    with file.open("wb") as sparse:
        sparse.truncate(SIZE_LIMIT + 1)
    with pytest.raises(Refused, match="larger than the limit of 256 MiB"):
        chosen(f"--replay={file}")


def test_verify_records_and_pytest_replays_without_a_socket(project):
    live = project.verify("--record=run.json").ends("PASS").shows("recording: run.json")
    hook = "import sys\nsys.addaudithook(lambda event, _: event == 'socket.connect' and 1 / 0)"
    project.write({"no_sockets.py": hook})
    again = project.pytest("sidebar", "--replay=run.json", "-pno_sockets", env={"PYTHONPATH": "."})
    assert again.ends("PASS").shows("source: REPLAY of run.json; no device was asked").checks == live.checks
    assert project.evidence()["source"] == "replay"


def test_a_run_that_dies_is_recorded_and_does_not_replay_to_a_pass(project):
    project.write({"test_it.py": "import os\ndef test_dies(device): os._exit(3)"})
    project.verify("test_it.py", "--record=run.json").ends("INCOMPLETE")
    project.verify("--replay=run.json").ends("FAIL")


def test_a_recording_that_cannot_be_written_fails_the_run(project):
    project.write(
        {"test_it.py": "import pathlib\ndef test_it(device): pathlib.Path('run.json').write_text('x')"}
    )
    project.verify("test_it.py", "--record=run.json").ends("FAIL").shows(
        "FAIL  recording could not be written"
    )
    assert (project.reported(), (project.path / "run.json").read_text()) == ("FAIL", "x")
