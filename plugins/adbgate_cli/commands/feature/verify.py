"""`adbgate feature verify`"""

import argparse
import os
import sys
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate.lab import options
from adbgate.model.cause import LAB_CAUSES
from adbgate.model.record import Record, Role, Status
from adbgate.reports.folder import ReportFolder
from adbgate_cli.arguments import RefusingParser, add_run_options
from adbgate_cli.commands.feature import add_feature_option
from adbgate_cli.tree import git
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.chain import chain_checks, proven_build
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.learning import note_failures, note_success
from adbgate_cli.tree.mark import mark_verified, objection_of_the_gate
from adbgate_cli.tree.records import Verified
from adbgate_cli.verifying.request import Request, open_folders, parse_request
from adbgate_cli.verifying.supervisor import supervise

# A recording would not hold the chain's answers, a deployment goes to no pool, and a part proves no feature.
_NOT_TAKEN = ("--record", "--replay", "--pool", "--take", "--partial")


def run(args: list[str]) -> int:
    """Run the feature's suite with the chain, and mark the feature as verified if that passes."""
    parser = _parser()
    request = parse_request(parser, args)
    feature = None
    try:
        feature = feature_here(request.given.feature)
        _withdraw(feature)
    finally:
        folders = _open_folders(feature, request)
    if request.words and not request.refusal:
        parser.error(f"unrecognized arguments: {' '.join(request.words)}")
    outcome = supervise(_for_the_feature(request, feature), folders)

    record = outcome.record
    build = proven_build(feature, record)
    failures = _failures_of_the_feature(record)
    if build and failures:
        note_failures(feature, "verify", failures, build.content)
    if build and outcome.verdict.exit_code == 0:
        objection = objection_of_the_gate(feature, record)
        if objection:
            say(f"adbgate: the feature is not marked as verified: {objection}", to=sys.stderr)
            build = None
    status = outcome.show()
    if status == 0 and build:
        mark_verified(feature, build, folders[0].path)
        note_success(feature, "verify", build.sources)
    return status


def _for_the_feature(request: Request, feature: Feature) -> Request:
    """Return the request with the feature's suite and chain. pytest's variables get no say in it."""
    if not (feature.folder / "verify.toml").is_file():
        raise Refused(f"the feature is {feature.name}, and it has no {feature.folder / 'verify.toml'}")
    for name in [name for name in os.environ if name.startswith("PYTEST_")]:
        del os.environ[name]
    words, chain = [str(feature.folder)], partial(chain_checks, feature)
    return replace(request, words=words, around_run=chain, keeps_cache=False)


def _open_folders(feature: Feature | None, request: Request) -> list[ReportFolder]:
    """Open the report folders. In a product repository `reports/` would be a change: use the root."""
    if feature and not options.report_dir_of(request.given):
        below = [folder for folder in (Path.cwd(), *Path.cwd().parents) if feature.root in folder.parents]
        if any(map(git.is_repository, below)):
            with chdir(feature.root):
                return open_folders(request)
    return open_folders(request)


def _failures_of_the_feature(record: Record) -> list[str]:
    """Describe each failure that may lie in the sources, and so not in the lab or the chain."""
    return [
        f"{check.subject} {check.message}"
        for check in record.checks
        if check.status is Status.FAIL and check.cause not in LAB_CAUSES
        if not (check.same_cause_as or check.role is Role.CHAIN)
    ]


def _parser() -> argparse.ArgumentParser:
    parser = RefusingParser(
        prog="adbgate feature verify",
        description="Runs the feature's checks, and proves that the device runs the present sources.",
        epilog="Exit status: 0 for RESULT PASS, 1 for FAIL or INCOMPLETE, 2 when the run is refused.",
        allow_abbrev=False,
    )
    add_feature_option(parser)
    add_run_options(parser, lambda flag: flag not in _NOT_TAKEN)
    return parser


def _withdraw(feature: Feature) -> None:
    try:
        Verified.withdraw(feature)
    except OSError as error:
        raise Refused(f"cannot remove {Verified.path(feature)}: {error.strerror}") from None
