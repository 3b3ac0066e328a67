"""Sound and usable: a healthy device passes, if need be after a remedy. One with a fault never does."""

from copy import deepcopy

from hypothesis import assume
from hypothesis import strategies as st

from adbgate.spec.registry import table_names
from laws.features import FEATURES
from laws.model import expected_of
from laws.running import arguments, assert_ends_as, assert_verifies_as_modelled, staged
from laws.scenario import USER_PHONE, Action, File, Look, Phone, Scenario, Watch
from laws.strategies import PLAIN, features_for, scenarios
from laws.suite_files import WATCHES


def take_root(scenario: Scenario) -> None:
    for phone in scenario.phones:
        phone.has_root = scenario.stock != USER_PHONE


def watch_only_the_run(scenario: Scenario) -> None:
    for step in scenario.steps:
        if isinstance(step, Watch) and step.since == "boot":
            step.since = "run"


REMEDIES = {"use adb root": take_root, 'use since = "run"': watch_only_the_run}
"""Words of a SKIP, and what a user who follows them does."""


def test_each_check_ends_as_what_was_planted_says(hold, stock):
    hold(assert_verifies_as_modelled, scenarios(stock, PLAIN))


def test_a_healthy_device_passes_at_once_or_after_the_remedy(hold, stock):
    def law(scenario):
        mended = deepcopy(scenario)
        for remedy in REMEDIES.values():
            remedy(mended)
        assume(expected_of(mended).verdict == "PASS")
        for _ in range(len(REMEDIES) + 1):
            with staged(scenario) as project:
                run = project.verify(*arguments(project, scenario))
                assert_ends_as(expected_of(scenario), run, project)
            if run.status == 0:
                return
            for words, remedy in REMEDIES.items():
                if any(words in line for line in run.checks):
                    remedy(scenario)
        run.ends("PASS")

    hold(law, scenarios(stock, faults=[0]))


def test_a_suite_that_silences_the_log_never_passes(hold, stock):
    def law(scenario, data):
        steps = data.draw(st.sampled_from(scenario.files)).steps
        steps.insert(data.draw(st.integers(0, len(steps))), Action(id="hush", name="silence"))
        scenario.only_tagged = False
        with staged(scenario) as project:
            run = project.verify(*arguments(project, scenario))
        assert run.lines[-1] in ("RESULT FAIL", "RESULT INCOMPLETE"), str(run)

    hold(law, scenarios(stock, PLAIN, faults=[1, 0]), st.data(), cost=4)


def test_the_generated_suites_use_every_general_kind():
    used = {feature.kind for feature in FEATURES.values()} | {kind for kind, _, _ in WATCHES.values()}
    assert set(table_names()) - used == {"aohp_security", "do"}


def test_every_feature_is_judged_as_modelled(hold, stock):
    def law(is_python, broken):
        names = features_for(None, File(is_python))
        steps = [Look(id=f"s{number}", feature=name) for number, name in enumerate(names)]
        phone = Phone({name: broken for name in names if broken in range(len(FEATURES[name].broken))})
        assert_verifies_as_modelled(Scenario(None, [File(is_python, steps)], [phone], stock=stock))

    hold(law, st.booleans(), st.sampled_from([None, 0, 1, 2]), cost=4)
