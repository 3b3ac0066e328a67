"""A whole spec on a fake profile, in-process."""

from adbgate.model.record import CheckResult, RunOptions
from adbgate.spec.loading import load_spec
from adbgate_fake import FakeServer, load_profile
from support.fakes import Bench, line_of


def lines_of(spec_path, profile) -> list[CheckResult]:
    with FakeServer([load_profile(profile)]) as server:
        monitored = Bench(server, RunOptions(query_timeout=10)).open()
        return [line_of(check, monitored) for check in load_spec(spec_path).checks]
