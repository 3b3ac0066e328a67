"""More is stricter: no added table that only looks, device or round turns FAIL to PASS, or moves a window."""

from copy import deepcopy

from hypothesis import assume, note
from hypothesis import strategies as st

from laws.features import FEATURES
from laws.model import expected_of
from laws.running import arguments, staged, statuses_of
from laws.scenario import Action, Look, Phone, Poke, Scenario
from laws.strategies import features_for, reads_the_screen, scenarios


@st.composite
def enlarged(draw, scenario: Scenario) -> Scenario:
    """Draw the scenario with more tables that only look or do not apply, and maybe a device and a round."""
    larger = deepcopy(scenario)
    for number in range(draw(st.integers(2, 6))):
        file = draw(st.sampled_from(larger.files))
        looks = [name for name in features_for(scenario.android, file) if not FEATURES[name].acts]
        keys = {"id": st.just(f"more{number}")}
        step = draw(
            st.builds(Look, **keys, feature=st.just("view") | st.sampled_from(looks))
            | st.builds(Poke, **keys, is_check=st.booleans(), applies=st.just(False))
            | st.builds(Action, **keys, name=st.sampled_from(["press", "reboot"]), applies=st.just(False))
        )
        if scenario.stock and reads_the_screen(step):
            # uiautomator is denied things, so in a run that only looks it may turn a later PASS into SKIP.
            larger.files[-1].steps.append(step)
        else:
            file.steps.insert(draw(st.integers(0, len(file.steps))), step)
    larger.phones += draw(st.lists(st.just(Phone()), max_size=1))
    larger.rounds = draw(st.integers(1, 2))
    return larger


def test_what_failed_still_fails(hold, stock):
    def law(data):
        scenario = data.draw(scenarios(stock, may_soak=False))
        expected = expected_of(scenario)
        assume(expected.verdict == "FAIL")
        larger = data.draw(enlarged(scenario))
        with staged(larger) as project:
            run = project.verify(*arguments(project, larger))
            note(str(run))
            run.ends("FAIL")
            for statuses, found in zip(expected.statuses, statuses_of(project), strict=False):
                # A further round may make any status worse, and a further device may disprove an N/A.
                lasting = ("FAIL",) if larger.rounds > 1 else ("FAIL", "SKIP", "KNOWN", "PASS")
                kept = {name: status for name, status in statuses.items() if status in lasting}
                assert {name: found.get(name) for name in kept} == kept

    hold(law, st.data())
