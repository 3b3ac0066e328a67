"""Past each limit comes a clear refusal, within 1 GB of address space."""

import json
import os
from pathlib import Path

import pytest

from adbgate.adb.frames import ShellStream
from adbgate.model.errors import QueryFailed
from adbgate.reports.folder import ReportFolder
from faults.capped import CAPPED, MANY_CORES, needs_a_cap
from support import records
from support.mini_tree import make_tree
from support.records import write_reports
from support.runs import ADBGATE, Project, Run, open_project

pytestmark = needs_a_cap

MIB = 2**20
TABLE = "tree/features/dev-sidebar/repos.tsv"
READERS = {
    "verify.toml": (1, "verify", "verify.toml"),
    "profile.toml": (1, "verify", "--fake-device=profile.toml"),
    TABLE: (1, "feature", "repos"),
    "evidence.json": (256, "gate", "evidence.json"),
    "report.html": (256, "gate", "report.html"),
}
"""By file: its limit in MiB, and a command that reads it."""


def capped(project: Project, *words: str, cwd: str = ".") -> Run:
    return project.run(*CAPPED, *ADBGATE, *words, env=MANY_CORES, cwd=cwd)


def sparse(path: Path, size: int) -> None:
    path.touch()
    os.truncate(path, size)


@pytest.mark.parametrize("form", ["one byte over", "over the cap", "pipe", "endless"])
@pytest.mark.parametrize("name", READERS, ids=os.path.basename)
@pytest.mark.exhaustive
def test_a_file_past_its_limit_is_refused(project, name, form):
    (limit, *command), path = READERS[name], project.path / name
    if name == TABLE:
        make_tree(project.path / "tree")
        path.unlink()
    why = "is not a file"
    if form == "pipe":
        os.mkfifo(path)
    elif form == "endless":
        path.symlink_to("/dev/zero")
    else:
        sparse(path, limit * MIB + 1 if form == "one byte over" else 4096 * MIB)
        why = f"is larger than the limit of {limit} MiB"
    capped(project, *command, cwd="tree" if name == TABLE else ".").refused(f"{path.name}: {why}")


@pytest.mark.parametrize("name", ["other.toml", "test_other.py"])
def test_a_pipe_in_a_folder_of_checks_is_refused(project, name):
    project.write({"checks/verify.toml": '[[service]]\nname = "sidebar"\n'})
    os.mkfifo(project.path / "checks" / name)
    capped(project, "verify", "checks").refused(f"{name}: Not a regular file")


def test_a_spec_past_its_limit_does_not_drop_out_of_a_folder(project):
    check = '[[service]]\nname = "sidebar"\n'
    project.write({"checks/verify.toml": check, "checks/other.toml": "#" * (MIB - 4) + "\n" + check})
    capped(project, "verify", "checks").refused("other.toml: is larger than the limit of 1 MiB")


def test_an_endless_hook_event_is_a_block(project):
    run = project.run(*CAPPED, "sh", "-c", 'exec "$@" </dev/zero', "sh", *ADBGATE, "agent", "hook")
    said = "[adbgate] The event is larger than the limit of 64 MiB."
    assert (run.status, json.loads(run.stdout)) == (0, {"decision": "block", "reason": said})


def test_a_spec_of_too_many_checks_is_refused(project):
    project.write({"verify.toml": "".join(f'[[service]]\nname = "s{n}"\n' for n in range(5001))})
    capped(project, "verify", "verify.toml").refused("more than the limit of 5000 checks")


def test_a_spec_at_both_limits_is_read(project):
    checks = "".join(f'[[service]]\nname = "s{n}"\n' for n in range(5000))
    project.write({"verify.toml": checks.ljust(MIB, "#")})
    capped(project, "lint", "verify.toml").shows("verify.toml: OK, 5000 check(s)")


def test_a_table_of_too_many_repositories_is_refused(project):
    make_tree(project.path / "tree")
    project.write({TABLE: "".join(f"r{n}\tdev-sidebar\tone more\n" for n in range(5001))})
    capped(project, "feature", "repos", cwd="tree").refused("more than 5,000 rows")


def test_too_many_devices_are_refused(project):
    serials = ",".join(f"fake-{n}" for n in range(257))
    capped(project, "verify", f"--serial={serials}").refused("257 devices are named, and a run takes at most")


@pytest.mark.cold
@pytest.mark.exhaustive
def test_a_fleet_whose_threads_would_not_fit_still_passes(tmp_path):
    # The delay keeps each device's threads alive while the next device's start.
    small = {"stock_services": 3, "stock_packages": 3}
    slow = {**small, "faults": [{"command": "^getprop$", "kind": "delay", "delay": 0.2, "times": 1}]}
    with open_project(tmp_path, *[slow] * 48) as project:
        capped(project, "verify", project.all_serials).ends("PASS").shows("SUMMARY PASS=240 FAIL=0")


def test_an_answer_may_reach_its_limit_and_no_more():
    stream, frame = ShellStream(), b"\1" + MIB.to_bytes(4, "little") + bytes(MIB)
    for _ in range(64):
        stream.feed(frame)
    assert len(stream.stdout) == 64 * MIB
    with pytest.raises(QueryFailed, match="longer than the limit of 64 MiB"):
        stream.feed(b"\2\1\0\0\0!")


@pytest.mark.cold
@pytest.mark.exhaustive
def test_a_page_at_its_limit_is_read_whatever_its_characters(project):
    write_reports(ReportFolder.create(str(project.path / "out")), records.failing())
    head, body = (project.path / "out/report.html").read_bytes().split(b"<body>")
    with (project.path / "report.html").open("wb") as page:
        page.write(head + "<body>\N{GRINNING FACE}".encode())
        page.seek(256 * MIB - len(body))
        page.write(body)
    capped(project, "gate", "report.html").ends("FAIL").shows("FAIL  crash buffer has 1 crash")


@pytest.mark.cold
@pytest.mark.exhaustive
def test_a_record_that_memory_cannot_hold_is_refused(project):
    (project.path / "evidence.json").write_text('{"checks": [{"details": [' + '"",' * 10**7 + '""]}]}')
    capped(project, "gate", "evidence.json").refused("evidence.json: does not fit in the memory")
