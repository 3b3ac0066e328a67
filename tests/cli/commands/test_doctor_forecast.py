"""What `adbgate doctor` foretells is what a run on the same device then says."""

import re

import pytest

from support.log_limits import ABSENT, DENIALS, burst, limited
from support.runs import ADBGATE, open_project, sampled

TABLES = {
    "denials": DENIALS,
    "stability": "[[stability]]\n",
    "log with absent": ABSENT + 'tag = "Sidebar"\n',
    "log with absent and no tag": ABSENT,
    "flag": '[[flag]]\nname = "com.android.sidebar.flags.panel"\nenabled = true\n',
    "ui": '[[ui]]\ntext = "Nowhere"\nabsent = true\n',
}
LOGS = {"log with absent", "log with absent and no tag"}
DEVICES = {
    "healthy": ({}, set()),
    "stock-cuttlefish": ({"extends": "stock-cuttlefish"}, {"flag", *LOGS}),
    "stock-phone": ({"extends": "stock-phone"}, {"denials", "flag", "ui", *LOGS}),
    "a user build of 13": (limited("13", user=True), {"denials", "stability", "flag"}),
}


def without_counts(text):
    """A device goes on logging between the two."""
    return re.sub(r"discarded [0-9]+", "discarded", text)


@pytest.mark.parametrize("name", sampled(DEVICES, "healthy", "a user build of 13", "stock-cuttlefish"))
def test_the_forecast_comes_true_and_changes_nothing(tmp_path, name):
    profile, skipped = DEVICES[name]
    with open_project(tmp_path, profile) as project:
        fake = project.device
        if "13" in name:
            burst(fake)
        before = dict(fake.properties), dict(fake.logd.sizes), fake.audit.rate
        said = project.run(*ADBGATE, "doctor")
        assert said.status == 0, said
        assert (dict(fake.properties), fake.logd.sizes, fake.audit.rate) == before
        assert fake.steps == []
        # Only trying shows whether the shell may list tombstones.
        assert [one.target for one in fake.audit.shell_denials] == ["tombstone_data_file"] * ("13" in name)
        foretold = dict(
            re.findall(r"(?m)^note +fake-0: (.*) would be SKIP: (.*)", without_counts(said.stdout))
        )
        project.write({"a.toml": "".join(f'{table}title = "{title}"\n' for title, table in TABLES.items())})
        project.verify("a.toml")
        skips = (one for one in project.evidence()["checks"] if one["status"] == "SKIP")
        assert foretold == {one["subject"]: without_counts(one["message"]) for one in skips}
        assert set(foretold) == skipped


def test_a_crash_buffer_that_has_lost_records_is_a_problem(project):
    project.device.restart_logd()
    said = project.run(*ADBGATE, "doctor").shows(
        "problem  fake-0: every run would be INCOMPLETE: crash buffer"
    )
    assert said.status == 1
    assert "--since=now" in said.stdout
    project.verify().ends("INCOMPLETE")


def test_an_old_crash_and_a_failing_query_are_notes(tmp_path):
    profile = {
        "logs": [{"message": "FATAL EXCEPTION: main"}],
        "tombstones": {"tombstone_00": {"process": "hal"}},
        "faults": [{"command": "^aflags", "kind": "error"}],
    }
    with open_project(tmp_path, profile) as project:
        said = project.run(*ADBGATE, "doctor")
    said.shows("note     fake-0: stability would FAIL: hal: new tombstone_00")
    said.shows(
        "note     fake-0: every run would FAIL: crash buffer has", "note     fake-0: flag would FAIL: query"
    )
    assert said.status == 0
