"""One verdict: every way of running a suite, its replay, the gate and a policy agree."""

from html import escape

import tomlkit
from hypothesis import note
from hypothesis import strategies as st

from laws.model import expected_of
from laws.running import assert_ends_as, staged
from laws.scenario import CUTTLEFISH
from laws.strategies import scenarios
from laws.suite_files import FOLDER, SMOKE, options_of, paths_of
from support.html_page import HTML, read_page
from support.runs import ADBGATE, PYTEST, VERIFY

WAYS = {
    "plain pytest": PYTEST,
    "verify, with workers": (*VERIFY, "-pxdist.plugin", "-n2"),
    "plain pytest, with workers": (*PYTEST, "-pxdist.plugin", "-n2"),
    "verify": VERIFY,
}
SHUFFLING = """
    import random, pytest
    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(items):
        groups = {{}}
        for place, item in enumerate(items):
            if {everything} or item.path.suffix == ".toml":
                groups.setdefault({everything} or item.path, []).append(place)
        for places in groups.values():
            moved = random.Random({seed}).sample([items[place] for place in places], len(places))
            for place, item in zip(places, moved):
                items[place] = item
"""
ACCEPTED = ["waivers", "known-failures", "remount"]


def in_a_file(project, scenario, words):
    project.write({"arguments": "".join(f"{word}\n" for word in words)})
    return ["@arguments"]


def as_a_package(project, scenario, words):
    project.write({f"{FOLDER}/__init__.py": ""})
    names = [word.removesuffix(".py").replace("/", ".") if word.endswith(".py") else word for word in words]
    return ["--pyargs", "-o", f"pythonpath={project.path}", *names]


def shuffled(project, scenario, words):
    """Shuffle each spec's tables or, where no step acts, and so none rests on another, everything."""
    everything = not any(step.acts for step in scenario.steps)
    project.write({"shuffling.py": SHUFFLING.format(everything=everything, seed=len(scenario.steps))})
    return ["-o", f"pythonpath={project.path}", "-pshuffling", *words]


def as_typed(project, scenario, words):
    return words


def test_every_way_of_running_and_its_replay_end_as_modelled(hold, stock):
    def law(scenario, way, by_files, given):
        expected = expected_of(scenario)
        suite = [*(paths_of(scenario) if by_files else [FOLDER]), *options_of(scenario)]
        with staged(scenario) as project:
            words = given(project, scenario, [*suite, project.all_serials, "--record=run.json"])
            run = project.run(*WAYS[way], *words)
            assert_ends_as(expected, run, project)
            assert_ends_as(expected, project.verify(*suite, "--replay=run.json"), project)

    forms = st.sampled_from([as_typed, in_a_file, as_a_package, shuffled])
    hold(law, scenarios(stock, may_soak=False), st.sampled_from(list(WAYS)), st.booleans(), forms, cost=3)


def test_pytest_htmls_page_shows_the_last_line_and_names_each_failure(hold, stock):
    def law(scenario, way):
        with staged(scenario) as project:
            workers = "-n2" in WAYS[way]
            way = WAYS["verify" if workers and scenario.rounds > 1 else way]
            run = project.run(*way, *HTML, FOLDER, *options_of(scenario), project.all_serials)
            assert_ends_as(expected_of(scenario), run, project)
            page, checks = read_page(project), project.evidence()["checks"]
        assert page.verdict == run.lines[-1]
        for failed in (one["id"] for one in checks if one["status"] == "FAIL"):
            name = failed.rpartition("::")[2].partition("[")[0]
            assert {"Failed", "Error"} & set(page.outcomes(name)) or f"FAIL {escape(failed)}" in page.banner
        if scenario.rounds == 1:
            passed = [one for one in checks if one["status"] == "PASS"]
            assert page.outcomes("").count("Passed") == len(passed)

    hold(law, scenarios(stock), st.sampled_from(list(WAYS)), cost=6)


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
