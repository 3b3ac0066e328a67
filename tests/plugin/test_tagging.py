import pytest

from support.runs import ADBGATE, sampled

SUITE = {
    "s/a.toml": """
        [[service]]
        id = "up"
        tags = ["smoke"]
        name = "sidebar"

        [[service]]
        name = "missing"
        """,
    "s/b.toml": '[[service]]\nname = "missing"\ntags = ["slow"]\n',
    "s/test_a.py": """
        import pytest

        @pytest.mark.tags("smoke", "python")
        class TestUp:
            def test_boot(self, device):
                assert device.getprop("sys.boot_completed") == "1"

        SIDEBAR = pytest.param("sidebar", marks=pytest.mark.tags("smoke"))

        @pytest.mark.parametrize("name", [SIDEBAR, "missing"])
        def test_service(device, name):
            assert device.service(name)
        """,
    "s/test_b.py": "def test_missing(device):\n    assert device.service('missing')\n",
}


@pytest.mark.parametrize("more", [[], ["-pxdist.plugin", "-n1"]])
def test_a_tagged_subset_passes_and_the_gate_needs_the_same_tags(project, more):
    project.write(SUITE)
    project.verify("s", "--tags=smoke", *more).ends("PASS").shows("tags: smoke;", "PASS  service sidebar")
    own = ["a.toml::up", "test_a.py::TestUp::test_boot", "test_a.py::test_service[sidebar]"]
    assert sorted(project.evidence()["suite"]["own"]) == own
    gate = (*ADBGATE, "gate", "reports/latest", "--suite=s")
    project.run(*gate, "--tags=smoke").ends("PASS")
    project.run(*gate).ends("INCOMPLETE").shows(
        "SKIP  suite ran with --tags=smoke, and the gate has no --tags"
    )


def test_k_still_makes_a_tagged_run_incomplete(project):
    project.write(SUITE)
    project.pytest("s", "--tags=python", "-k", "not TestUp").ends("INCOMPLETE")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["s/a.toml", "--tags=smok"], 'has the tag "smok"; did you mean "smoke" (s/a.toml:2)?'),
        (["s", "--tags=smoke,pyton"], 'did you mean "python" (test_a.py:6)?'),
        (["--tags=smoke"], "it has no tags"),
        (["s", "--tags="], '--tags: "" is not a tag'),
    ],
)
def test_an_unknown_tag_is_refused_before_the_device_is_asked(project, words, said):
    project.write(SUITE)
    project.verify(*words).refused(said)
    assert project.device.commands == []


def test_a_mark_that_would_lose_its_test_is_refused(project):
    project.write(SUITE | {"s/test_c.py": 'import pytest\n@pytest.mark.tags(["smoke"])\ndef test_c(): ...\n'})
    project.verify("s", "--tags=smoke").refused("test_c.py:2: each argument of pytest.mark.tags")


SLIPS = {
    'tag("smoke")': 'pytest.mark.tag gives no tag: write pytest.mark.tags("smoke")',
    'Tags(["smoke"])': "pytest.mark.Tags gives no tag",
    "smoke": "pytest.mark.smoke gives no tag",
    'adbgate("panel", tags=["smoke"])': "pytest.mark.adbgate gives no tag",
    "tags": "pytest.mark.tags has no tag",
    "tags()": "pytest.mark.tags has no tag",
    'tags("Smoke")': 'it has the tag "Smoke" and not "smoke"',
}


@pytest.mark.parametrize("mark", sampled(SLIPS, 'tag("smoke")', "tags"))
def test_a_mark_that_was_meant_as_the_tag_is_refused(project, mark):
    project.write(SUITE | {"s/test_c.py": f"import pytest\n@pytest.mark.{mark}\ndef test_c(): ...\n"})
    project.verify("s", "--tags=smoke").refused(SLIPS[mark])


def test_other_marks_are_no_tags_and_tags_do_not_hide_an_empty_spec(project):
    marks = '[pytest.mark.smoke, pytest.mark.owner("smoke"), pytest.mark.tag("slow")]'
    project.write(SUITE | {"s/test_c.py": f"import pytest\npytestmark = {marks}\ndef test_c(): ...\n"})
    project.write({"pytest.ini": "[pytest]\nmarkers = smoke: for -m", "s/c.toml": ""})
    run = project.verify("s", "--tags=smoke").ends("INCOMPLETE")
    run.shows("SKIP  c.toml holds no check", "SUMMARY PASS=6 FAIL=0 SKIP=1")
