"""One verdict, and one id for each check: from any folder, and whatever else is named."""

import os

from hypothesis import strategies as st

from laws.model import expected_of
from laws.running import assert_ends_as, staged
from laws.strategies import scenarios
from laws.suite_files import FOLDER, options_of, paths_of
from support.runs import PYTEST, VERIFY

TOPS = [None, "pytest.ini", "pyproject.toml", "setup.py", ".git/HEAD"]
OTHER = "other/deep/more.toml"
NEVER_APPLIES = '[[service]]\nname = "a"\nonly_if = { property = "ro.build.id", equals = "OTHER" }\n'


def test_ids_and_the_verdict_are_the_same_from_any_folder_and_whatever_else_is_named(hold):
    def law(scenario, top, cwd, command, by_files, names_more):
        start = f"{FOLDER}/" if top else ""
        with staged(scenario) as project:
            project.write({OTHER: NEVER_APPLIES} | ({top: ""} if top else {}))
            for file in project.path.rglob("*.toml"):  # Each waiver gets its check's whole id.
                file.write_text(file.read_text().replace('check = "part', f'check = "{start}part'))
            named = [*(paths_of(scenario) if by_files else [FOLDER]), *[OTHER] * names_more]
            words = [os.path.relpath(project.path / path, project.path / cwd) for path in named]
            words += [one.replace("--waivers=", f"--waivers={project.path}/") for one in options_of(scenario)]
            words += [project.all_serials, f"--report-dir={project.path}/reports/latest"]
            assert_ends_as(expected_of(scenario), project.run(*command, *words, cwd=cwd), project)
            ids = {one for one in project.evidence()["suite"]["own"] if "more.toml::" not in one}
        possible = {
            f"{start}{os.path.basename(path)}::{'test_' * file.is_python}{step.id}"
            for path, file in zip(paths_of(scenario), scenario.files, strict=True)
            for step in file.steps
        }
        assert ids <= possible if scenario.only_tagged else ids == possible

    folders = st.sampled_from([".", "..", FOLDER, "other/deep"])
    commands = st.sampled_from([VERIFY, PYTEST])
    hold(law, scenarios(None), st.sampled_from(TOPS), folders, commands, st.booleans(), st.booleans(), cost=2)
