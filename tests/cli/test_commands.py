"""Everything in the command that gives no verdict."""

import pytest

from adbgate import __version__
from adbgate_fake import bundled_profiles
from support.runs import ADBGATE, Project, finish


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("--help", "usage: adbgate COMMAND"),
        ("--version", f"adbgate {__version__}"),
        ("verify --demo --help", "usage: adbgate verify"),
        ("verify --demo --version", f"adbgate {__version__}"),
    ],
)
def test_help_and_version_print_no_verdict(project: Project, words: str, start: str) -> None:
    run = project.run(*ADBGATE, *words.split()).shows(start)
    assert run.status == 0
    assert not [line for line in run.lines if line.startswith("RESULT")]
    assert not (project.path / "reports").exists()


@pytest.mark.parametrize(("words", "message"), [("verfy", "no command 'verfy'"), ("fake helthy", "healthy")])
def test_a_mistyped_word_is_refused(project: Project, words: str, message: str) -> None:
    project.run(*ADBGATE, *words.split()).refused(message)


def test_profiles_lists_every_fake_with_its_description(project: Project) -> None:
    run = project.run(*ADBGATE, "profiles")
    assert run.status == 0
    assert dict(line.split(maxsplit=1) for line in run.lines) == bundled_profiles()


def test_fake_serves_at_the_address_that_it_prints(project: Project) -> None:
    server = project.start(*ADBGATE, "fake", "service-missing")
    assert server.stdout is not None
    export = next(line for line in server.stdout if line.startswith("export "))
    env = dict(word.split("=") for word in export.split()[1:])
    project.verify(env=env).ends("FAIL").shows("FAIL  sidebar service not registered")
    server.terminate()
    assert finish(server).status == 0


def test_fake_names_each_fault_that_never_fired(project: Project) -> None:
    project.write({"late.toml": 'faults = [{ step = "reboot", kind = "crash" }]'})
    server = project.start(*ADBGATE, "fake", "late.toml")
    assert server.stdout is not None
    next(line for line in server.stdout if line.startswith("export "))
    server.terminate()
    assert finish(server).stderr == "the crash fault on fake-0 (step = 'reboot') never fired\n"
