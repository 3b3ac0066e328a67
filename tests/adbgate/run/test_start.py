import pytest

from adbgate._util.refusal import Refused
from adbgate.lab.options import Options
from adbgate.model.record import RunOptions
from adbgate.run import watching
from adbgate.run.start import start_run
from adbgate.session.channel import Channel

SMOKE = '[[service]]\nname = "a"\ntags = ["smoke-test"]\n'
ACTION = '[[do]]\npress = "HOME"\ntags = ["{}"]\n'
UNTAGGED = '[[service]]\nname = "b"\n'


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "start", lambda: None)  # Its audit hook would stay in this process.

    def started(**specs):
        for name, text in specs.items():
            (tmp_path / f"{name}.toml").write_text(text)
        options = Options("device", RunOptions(tags=["smoke-test"]), (), False, None, suites=(".",))
        return start_run(options, Channel(lambda event: None), tmp_path, lease=False)

    return started


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (
            ACTION.format("smoke-test") + UNTAGGED,
            'b.toml:1: .* no check of its spec has the tag "smoke-test"',
        ),
        (ACTION.format("Smoke-test") + SMOKE, 'b.toml:1: .* has the tag "Smoke-test" and not "smoke-test"'),
        (SMOKE.replace("-", "_"), 'b.toml:1: .* has the tag "smoke_test" and not "smoke-test"'),
    ],
)
def test_a_table_that_was_tagged_for_the_run_is_never_left_out(start, text, why):
    with pytest.raises(Refused, match=why):
        start(a=SMOKE, b=text)


def test_a_shared_action_needs_to_run_in_only_one_of_its_specs(start):
    include = 'include = ["setup.toml"]\n'
    run = start(setup=ACTION.format("smoke-test"), a=include + SMOKE, b=include + UNTAGGED)
    assert [len(spec.checks) for spec in run.suite.specs.values()] == [2, 0]
