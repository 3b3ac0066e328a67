"""`adbgate feature verify`"""

import argparse
import os
import signal
import sys
from contextlib import ExitStack, chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.signals import STOPPING
from adbgate._util.sockets import demand_sockets
from adbgate.adb.address import Target
from adbgate.lab import options
from adbgate.lab.leases import lease_for_run
from adbgate.model.cause import LAB_CAUSES, Cause
from adbgate.model.errors import NoLease
from adbgate.model.record import Record, Role, Status
from adbgate.reports.folder import ReportFolder
from adbgate.reports.publish import publish
from adbgate.run import suite
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Setup, run_fault
from adbgate_cli.arguments import RefusingParser, add_run_options, report_dir_only
from adbgate_cli.commands.feature import add_feature_option
from adbgate_cli.targets import targets_of
from adbgate_cli.tree import git
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.chain import add_chain, read_tree
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.learning import note_failures, note_success
from adbgate_cli.tree.records import Build, Reference, Verified
from adbgate_cli.verifying.parent import open_folders
from adbgate_cli.verifying.spawning import started
from adbgate_cli.verifying.supervisor import follow

_COMMAND = "adbgate feature verify"
# A recording would not hold the chain's answers, and a deployment goes to no pool.
_NOT_TAKEN = ("--record", "--replay", "--pool", "--take")


def run(args: list[str]) -> int:
    if {"-h", "--help"} & set(args):
        _parser().print_help()
        return 0
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    early.add_argument("--feature", nargs="?", const="")
    named, args = early.parse_known_args(args)
    feature = None
    try:
        feature = feature_here(named.feature)
        _withdraw(feature)
    finally:
        folders = _open_folders(feature, args)
    chosen = options.validate(_parser().parse_args(args), os.environ, _COMMAND)
    demand_sockets()
    if not (feature.folder / "verify.toml").is_file():
        raise Refused(f"the feature is {feature.name}, and it has no {feature.folder / 'verify.toml'}")
    with ExitStack() as cleanup:
        if without_lease := _lease(feature, chosen, cleanup):
            return publish(without_lease, *folders)
        before = read_tree(feature)
        # A fake is served from here, so that it is still there for the chain.
        targets = targets_of(chosen, cleanup)
        collector = _run_spec(feature, args, chosen, targets, cleanup)
        if collector.refusal:
            raise Refused(collector.refusal)
        add_chain(collector, feature, before, targets)
    given = chosen.run
    weakened = given.since is not None or given.allow_restarts or given.waivers or given.tags
    if weakened:
        say("adbgate: a weakened run does not mark the feature as verified", to=sys.stderr)
    build = before.build if chosen.source == "device" and before.fresh.status is Status.PASS else None
    if build and (failures := _failures_of_the_feature(collector.close("", ""))):
        note_failures(feature, "verify", failures, build.sources, build.edits)
    status = publish(collector, *folders, under_pytest=_suite_of(feature).is_dir())
    if status == 0 and build and not weakened:
        _save(feature, build, folders[0])
        note_success(feature, "verify", build.sources, build.edits)
    return status


def _open_folders(feature: Feature | None, args: list[str]) -> list[ReportFolder]:
    """In a product repository, `reports/` would be a change to the sources. It then goes to the root."""
    if feature and not options.report_dir_of(report_dir_only(args)):
        below = [folder for folder in (Path.cwd(), *Path.cwd().parents) if feature.root in folder.parents]
        if any(map(git.is_repository, below)):
            with chdir(feature.root):
                return open_folders(args)
    return open_folders(args)


def _suite_of(feature: Feature) -> Path:
    """The spec or, when Python tests lie beside it, their whole folder."""
    has_tests = any(suite.holds_tests(file, ()) for file in feature.folder.iterdir())
    return feature.folder if has_tests else feature.folder / "verify.toml"


def _failures_of_the_feature(record: Record) -> list[str]:
    """A fault of the lab or of the chain teaches nothing about the sources."""
    return [
        f"{check.subject} {check.message}"
        for check in record.checks
        if check.status is Status.FAIL and check.cause not in LAB_CAUSES
        if not (check.same_cause_as or check.role is Role.CHAIN)
    ]


def _parser() -> argparse.ArgumentParser:
    parser = RefusingParser(
        prog=_COMMAND,
        description="Runs the feature's checks, and proves that the device runs the present sources.",
        epilog="Exit status: 0 for RESULT PASS, 1 for FAIL or INCOMPLETE, 2 when the run is refused.",
        allow_abbrev=False,
    )
    add_feature_option(parser)
    add_run_options(parser, lambda flag: flag not in _NOT_TAKEN)
    return parser


def _lease(feature: Feature, chosen: options.Options, cleanup: ExitStack) -> ResultCollector | None:
    """It is held here, since the chain asks after the child has gone. Without it, gives the whole run."""
    files = suite.gather([_suite_of(feature)])
    files.waivers(chosen.run.waivers)  # A bad file is refused before the wait.
    try:
        lease_for_run(chosen, cleanup, acts=files.may_act)
    except (NoLease, KeyboardInterrupt) as error:
        collector = ResultCollector(Setup(chosen.source, chosen.run, (), chosen.report_dir))
        collector.add(run_fault("lease", f"not granted: {str(error) or 'interrupted'}", Cause.NO_DEVICE))
        return collector
    return None


def _run_spec(
    feature: Feature, args: list[str], chosen: options.Options, targets: list[Target], cleanup: ExitStack
) -> ResultCollector:
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    if chosen.source == "fake":
        run = chosen.run
        env["ADB_SERVER_SOCKET"] = str(targets[0].server)
        # The child takes the fake for a device, but shares it with no other run.
        env["ADBGATE_LOCK_DIR"] = cleanup.enter_context(TemporaryDirectory())
        args = [f"--serial={target.serial}" for target in targets]
        args += [f"--wait={run.wait:f}", f"--query-timeout={run.query_timeout:f}"]
        args += [f"--allow-restarts={run.allow_restarts}", *(f"--waivers={file}" for file in run.waivers)]
        args += [f"--tags={tag}" for tag in run.tags]
        args.append(f"--bugreport={chosen.bugreport}")
        args += options.soak_words(run)
        if run.since is not None:
            args.append(f"--since={run.since}")
    handlers = {number: signal.getsignal(number) for number in STOPPING}
    path = _suite_of(feature)
    with started([str(path), *(["-pno:cacheprovider"] if path.is_dir() else []), *args], env) as child:
        collector = follow(child, "project" if path.is_dir() else "plain")
    # With the child gone, Ctrl-C must end the chain's own queries.
    for number, handler in handlers.items():
        signal.signal(number, handler)
    setup = collector.setup or Setup(chosen.source, chosen.run, (), chosen.report_dir)
    collector.add(replace(setup, source=chosen.source, options=chosen.run))
    return collector


def _withdraw(feature: Feature) -> None:
    try:
        Verified.withdraw(feature)
    except OSError as error:
        raise Refused(f"cannot remove {Verified.path(feature)}: {error.strerror}") from None


def _save(feature: Feature, build: Build, folder: ReportFolder) -> None:
    inside = folder.path.is_relative_to(feature.root)
    report = folder.path.relative_to(feature.root) if inside else folder.path
    try:
        Reference.of(build, verified=True).save(feature)
        Verified(build_id=build.id, sources=build.sources, report=str(report)).save(feature)
    except OSError as error:
        raise Refused(f"the run passed, but {Verified.path(feature)} cannot be written: {error}") from None
