"""One verdict: every way of running a suite, its replay, the gate and a policy agree."""

import tomlkit
from hypothesis import note
from hypothesis import strategies as st

from laws.model import expected_of
from laws.running import assert_ends_as, staged
from laws.scenario import CUTTLEFISH
from laws.strategies import scenarios
from laws.suite_files import FOLDER, SMOKE, options_of, paths_of
from support.runs import ADBGATE, PYTEST, VERIFY

WAYS = {
    "plain pytest": PYTEST,
    "verify, with workers": (*VERIFY, "-pxdist.plugin", "-n2"),
    "plain pytest, with workers": (*PYTEST, "-pxdist.plugin", "-n2"),
    "verify": VERIFY,
}
ACCEPTED = ["waivers", "known-failures", "remount"]


def test_every_way_of_running_and_its_replay_end_as_modelled(hold, stock):
    def law(scenario, way, by_files):
        expected = expected_of(scenario)
        suite = [*(paths_of(scenario) if by_files else [FOLDER]), *options_of(scenario)]
        with staged(scenario) as project:
            run = project.run(*WAYS[way], *suite, project.all_serials, "--record=run.json")
            assert_ends_as(expected, run, project)
            assert_ends_as(expected, project.verify(*suite, "--replay=run.json"), project)

    hold(law, scenarios(stock, may_soak=False), st.sampled_from(list(WAYS)), st.booleans(), cost=3)


def test_the_gate_and_a_policy_end_as_modelled(hold, stock):
    def law(scenario, device_by_device):
        verdict = expected_of(scenario).verdict
        tags = [SMOKE] if scenario.only_tagged else []
        product = "fake_cf_phone" if stock == CUTTLEFISH else "fake_phone"
        cell = {"product": product, "suite": FOLDER, "devices": len(scenario.phones), "accept": ACCEPTED}
        demands = [f"--suite={FOLDER}", f"--devices={len(scenario.phones)}", f"--accept={','.join(ACCEPTED)}"]
        with staged(scenario) as project:
            project.write(
                {"policy.toml": tomlkit.dumps({"require": [cell | ({"tags": tags} if tags else {})]})}
            )
            serials = project.server.serials if device_by_device else [",".join(project.server.serials)]
            reports = [f"report{number}" for number in range(len(serials))]
            for serial, report in zip(serials, reports, strict=True):
                options = [*options_of(scenario), f"--serial={serial}", f"--report-dir={report}"]
                note(str(project.verify(FOLDER, *options)))
            project.run(*ADBGATE, "gate", *reports, *demands, *(f"--tags={tag}" for tag in tags)).ends(
                verdict
            )
            project.run(*ADBGATE, "gate", *reports, "--policy=policy.toml").ends(verdict)

    hold(law, scenarios(stock, faults=[0, 0, 1]), st.booleans(), cost=3)
