from support.mini_tree import EXAMPLE


def test_the_walk_goes_from_a_blocked_stop_to_an_allowed_one(project):
    run = project.run(str(EXAMPLE / "walk.sh"), env={"PATH": project.search_path})
    assert run.status == 0, str(run)
    outcomes = [line for line in run.lines if line.startswith(("The stop is", "RESULT", "AGENT"))]
    assert outcomes == [
        *("The stop is blocked.", "RESULT PASS", "RESULT PASS", "The stop is allowed."),
        *("RESULT INCOMPLETE", "RESULT PASS", "AGENT VERIFIED", "RESULT PASS"),
    ]
    assert 'passed after a change to "hardware/panel/paneld.cpp"' in run.lines[-3]
