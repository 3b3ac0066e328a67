"""A partial run agrees with the whole on the checks that it ran, and never passes a gate."""

import pytest
from hypothesis import assume, note
from hypothesis import strategies as st

from laws.model import expected_of, selected
from laws.running import arguments, staged, statuses_of
from laws.scenario import Watch
from laws.strategies import scenarios
from laws.suite_files import FOLDER, options_of
from support.runs import ADBGATE, PART_PASSED, PYTEST, VERIFY

WAYS = [VERIFY, PYTEST, (*VERIFY, "-pxdist.plugin", "-n2")]


def steps_that_run(scenario):
    return [step for file in scenario.files for step in selected(file, scenario)]


def assert_agrees(run, project, whole, whole_passes, steps):
    """Demand of each step the status that it has in the whole run, and an exit status that fits those."""
    note(str(run))
    seen = set()
    for wanted, found in zip(whole, statuses_of(project), strict=True):
        known = [step for step in steps if step.id in wanted]
        assert {one.id: found[one.id] for one in known} == {one.id: wanted[one.id] for one in known}
        seen |= {wanted[one.id] for one in known if one.is_check}
    if "FAIL" in seen:
        run.ends("FAIL")
    elif whole_passes and "PASS" in seen:
        assert run.status == 0


def test_leaving_out_checks_that_only_look_changes_no_other_and_passes_no_gate(hold, stock):
    def law(scenario, way, data):
        steps, expected = steps_that_run(scenario), expected_of(scenario)
        looks = [one for one in steps if not (one.acts or (isinstance(one, Watch) and one.waits))]
        assume(looks and len(steps) > 1)
        left_out = data.draw(st.lists(st.sampled_from(looks), min_size=1, max_size=len(steps) - 1))
        # -k goes by parts of names, so that s1 also stands for s10.
        left_out = [one for one in steps if any(one.id.startswith(other.id) for other in left_out)]
        assume(all(one in looks for one in left_out) and (scenario.rounds == 1 or way is not WAYS[2]))
        selection = f"-knot ({' or '.join(one.id for one in left_out)})"
        with staged(scenario) as project:
            run = project.run(*way, *arguments(project, scenario), selection, "--partial")
            part = [one for one in steps if one not in left_out]
            assert_agrees(run, project, expected.statuses, expected.verdict == "PASS", part)
            assert (run.status == 0) == (run.lines[-1] == f"RESULT {PART_PASSED}")
            assert project.reported() != "PASS"
            tags = [option for option in options_of(scenario) if option.startswith("--tags")]
            demands = [f"--suite={FOLDER}", *tags, "--accept=waivers,known-failures,remount"]
            project.run(*ADBGATE, "gate", "reports/latest", *demands).ends(project.reported())

    hold(law, scenarios(stock, faults=[0, 1, 2]), st.sampled_from(WAYS), st.data(), cost=2)


@pytest.mark.exhaustive
def test_any_part_of_a_recording_replays_as_it_did_in_the_whole(hold, stock):
    def law(scenario, way, data):
        steps = steps_that_run(scenario)
        assume(steps)
        part = data.draw(st.lists(st.sampled_from(steps), min_size=1, max_size=2))
        with staged(scenario) as project:
            recorded = project.verify(*arguments(project, scenario), "--record=run.json")
            note(str(recorded))
            whole = statuses_of(project)
            selection = f"-k{' or '.join(one.id for one in part)}"
            run = project.run(
                *way, FOLDER, *options_of(scenario), selection, "--replay=run.json", "--partial"
            )
            assert_agrees(run, project, whole, recorded.status == 0, part)

    hold(law, scenarios(stock, faults=[0, 1, 2], may_soak=False), st.sampled_from(WAYS), st.data(), cost=2)
