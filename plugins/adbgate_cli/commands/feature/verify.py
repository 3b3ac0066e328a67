"""`adbgate feature verify`"""

import argparse
import os
import signal
import sys
from contextlib import ExitStack
from dataclasses import replace
from tempfile import TemporaryDirectory

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate.adb.address import Target
from adbgate.lab import options
from adbgate.lab.leases import lease_for_run
from adbgate.model.errors import NoLease
from adbgate.model.record import Chain
from adbgate.reports.folder import ReportFolder
from adbgate.reports.publish import publish
from adbgate.run import suite
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Setup, run_fault
from adbgate_cli.arguments import RefusingParser, add_run_options
from adbgate_cli.targets import targets_of
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.chain import add_chain, read_tree
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Verified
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
    try:
        feature = feature_here()
        _withdraw(feature)
    finally:
        folders = open_folders(args)
    chosen = options.validate(_parser().parse_args(args), os.environ, _COMMAND)
    if not (feature.folder / "verify.toml").is_file():
        raise Refused(f"the active feature is {feature.name}, and it has no {feature.folder / 'verify.toml'}")
    with ExitStack() as cleanup:
        if without_lease := _lease(feature, chosen, cleanup):
            return publish(without_lease, *folders)
        before = read_tree(feature)
        # A fake is served from here, so that it is still there for the chain.
        targets = targets_of(chosen, cleanup)
        collector = _run_spec(feature, args, chosen, targets, cleanup)
        if collector.refusal:
            raise Refused(collector.refusal)
        chain = add_chain(collector, feature, before, targets)
    given = chosen.run
    weakened = given.since is not None or given.allow_restarts or given.waivers or given.tags
    if weakened:
        say("adbgate: a weakened run does not mark the feature as verified", to=sys.stderr)
    status = publish(collector, *folders)
    if status == 0 and chosen.source == "device" and not weakened:
        _save(feature, chain, folders[0])
    return status


def _parser() -> argparse.ArgumentParser:
    parser = RefusingParser(
        prog=_COMMAND,
        description="Runs the feature's verify.toml, and proves that the device runs the present sources.",
        epilog="Exit status: 0 for RESULT PASS, 1 for FAIL or INCOMPLETE, 2 when the run is refused.",
        allow_abbrev=False,
    )
    add_run_options(parser, lambda flag: flag not in _NOT_TAKEN)
    return parser


def _lease(feature: Feature, chosen: options.Options, cleanup: ExitStack) -> ResultCollector | None:
    """It is held here, since the chain asks after the child has gone. Without it, gives the whole run."""
    files = suite.gather([feature.folder / "verify.toml"])
    files.waivers(chosen.run.waivers)  # A bad file is refused before the wait.
    try:
        lease_for_run(chosen, cleanup, acts=files.may_act)
    except (NoLease, KeyboardInterrupt) as error:
        collector = ResultCollector(Setup(chosen.source, chosen.run, (), chosen.report_dir))
        collector.add(run_fault("lease", f"not granted: {str(error) or 'interrupted'}"))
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
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    with started([str(feature.folder / "verify.toml"), *args], env) as child:
        collector = follow(child, "plain")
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


def _save(feature: Feature, chain: Chain, folder: ReportFolder) -> None:
    inside = folder.path.is_relative_to(feature.root)
    report = folder.path.relative_to(feature.root) if inside else folder.path
    try:
        Verified(build_id=chain.build_id, sources=chain.sources, report=str(report)).save(feature)
    except OSError as error:
        raise Refused(f"the run passed, but {Verified.path(feature)} cannot be written: {error}") from None
