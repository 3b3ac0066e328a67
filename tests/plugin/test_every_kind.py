"""A table ends under pytest just as it does on the bench that the kinds' own tests use."""

import re

import pytest
import tomlkit

from adbgate.spec.loading import load_spec
from faults.kind_cases import CASES
from support.fakes import line_of, served
from support.runs import open_project

FIELDS = ("subject", "status", "cause", "message", "expected", "seen")


def specs_by_device():
    """Every case's table, in one spec for each device that the cases use."""
    specs = {}
    for kind, cases in CASES.items():
        for number, case in enumerate(cases):
            _, spec = specs.setdefault(repr(case.profile), (case.profile, {}))
            spec.setdefault(kind, []).append(case.table | {"title": f"{kind} {number}"})
    return [pytest.param(profile, spec, id=next(iter(spec))) for profile, spec in specs.values()]


def without_times(result):
    return [re.sub("[0-9]{10}[.0-9]*", "TIME", result.get(field, "")) for field in FIELDS]


@pytest.mark.exhaustive
@pytest.mark.parametrize(("profile", "spec"), specs_by_device())
def test_pytest_and_the_bench_agree(tmp_path, profile, spec, clock):
    with open_project(tmp_path, profile) as project:
        project.write({"verify.toml": tomlkit.dumps(spec)})
        project.verify("verify.toml")
        under_pytest = [one for one in project.evidence()["checks"] if one["id"].startswith("verify.toml::")]
    with served(profile) as bench:
        monitored = bench.open()
        on_the_bench = [
            vars(line_of(check, monitored)) for check in load_spec(tmp_path / "verify.toml").checks
        ]
        monitored.close()
    assert len(under_pytest) == sum(map(len, spec.values()))
    assert [*map(without_times, under_pytest)] == [*map(without_times, on_the_bench)]
