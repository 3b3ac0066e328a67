"""The mark of a verified feature: a real device passed these sources, under this suite.

The hook imports this. The gate loads pydantic, so it is imported only when there is a report to judge.
"""

import sys
from contextlib import redirect_stdout
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from adbgate._util.refusal import Refused
from adbgate._util.text import some_of
from adbgate_cli.tree.changed_files import repositories_changed
from adbgate_cli.tree.freshness import config_digest
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Build, Reference, Sources, Tried, Verified
from adbgate_cli.tree.unlisted import changed_since_the_build

if TYPE_CHECKING:
    from adbgate.model.record import Record


def mark_verified(feature: Feature, build: Build, report_folder: Path) -> None:
    """Record that the run with these reports passed the build, or raise Refused."""
    is_inside = report_folder.is_relative_to(feature.root)
    report = report_folder.relative_to(feature.root) if is_inside else report_folder
    try:
        Reference.of(build, verified=True).save(feature)
        Tried.path(feature).unlink(missing_ok=True)
        Verified(build_id=build.id, sources=build.sources, report=str(report)).save(feature)
    except OSError as error:
        raise Refused(f"the run passed, but {Verified.path(feature)} cannot be written: {error}") from None


def lack_of_proof(feature: Feature, listed: Sources, unlisted: Sources) -> str:
    """Return why the tree as it is now has no real device's PASS, or "" if it has one."""
    verified, build = Verified.load(feature), Build.load(feature)
    if verified is None or build is None:
        return "no real device has passed them"
    changed = some_of(repositories_changed(feature.root, build.content, listed))
    changed = changed or changed_since_the_build(feature, build, unlisted)
    if changed:
        return f"the last PASS is of other sources in {changed}"
    if config_digest(feature) != build.config:
        return "the last PASS is of another build.toml"
    if build.unproven:
        return f"the build does not prove the change: {build.unproven}"
    from adbgate.reports.stored_report import read_report

    path = feature.root / verified.report / "evidence.json"
    try:
        record = read_report(path)
    except Refused:
        return f"{path} is missing or damaged"
    if record.result != "PASS" or record.source != "device":
        return f"{path} is not a real device's PASS"
    if not record.chain or (record.chain.feature, record.chain.build_id) != (feature.name, verified.build_id):
        return f"{path} is now of another run"
    objection = objection_of_the_gate(feature, record)
    return f"the last PASS does not count: {objection}" if objection else ""


def objection_of_the_gate(feature: Feature, record: "Record") -> str:
    """Return why `adbgate gate --chain` would not take this run for the feature's present suite, or ""."""
    from adbgate.history.gate.demands import Demands, unmet_by_report, weakenings
    from adbgate.history.gate.expected import expected_suites

    # The gate's own words for these name its options.
    weakened = [*weakenings(record).values(), *["--tags"] * bool(record.options.tags)]
    if weakened:
        return f"the run was weakened by {weakened[0]}"
    try:
        # Loading a spec imports its own kinds, and the hook's standard output is for its answer.
        with redirect_stdout(sys.stderr):
            suite = expected_suites([str(feature.folder)], feature.root)
            unmet = unmet_by_report(record, Demands(suite=suite, now=datetime.now(UTC), chain=True))
    except Refused as error:
        return f"the suite cannot be read: {error}"
    return unmet[0] if unmet else ""
