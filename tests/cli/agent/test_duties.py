import json
import os
import shutil

import pytest
from tests.trees import SOURCE, git, make_tree

from adbgate._util.refusal import Refused
from adbgate_cli.agent.duties import STEPS, begin, check_prompt, check_stop
from adbgate_cli.agent.notes import Notes
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Verified
from adbgate_cli.tree.sources import sources_of

CHANGED = "The sources changed in frameworks/base, and"
NO_PASS = f"no real device has passed them. {STEPS}"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return make_tree(tmp_path_factory.mktemp("template"))


@pytest.fixture
def root(template, tmp_path):
    return shutil.copytree(template, tmp_path / "tree")


@pytest.fixture
def notes(root):
    with Notes(root, "s") as opened:
        yield opened


def edit(root):
    with (root / SOURCE).open("a") as file:
        file.write("// edited\n")


def objection(duty, root, notes):
    try:
        return duty(root, notes)
    except Refused as error:
        return str(error)


def test_only_a_fresh_start_takes_the_sources_as_they_are(root, notes):
    assert objection(check_stop, root, notes) == (
        "No feature was noted when this session started. Start a new session."
    )
    begin(root, notes, fresh=False)
    assert objection(check_stop, root, notes) == (
        f"The sources at this session's start are not known, and {NO_PASS}"
    )
    told = begin(root, notes, fresh=True)
    assert objection(check_stop, root, notes) is None
    edit(root)
    assert begin(root, notes, fresh=False) == told
    assert objection(check_stop, root, notes) == f"{CHANGED} {NO_PASS}"


def test_a_stop_needs_a_real_pass_of_the_present_sources(root, notes):
    begin(root, notes, fresh=True)
    edit(root)
    feature, evidence = Feature(root, "dev-sidebar"), root / "evidence.json"
    Verified(build_id="b", sources=sources_of(feature), report=".").save(feature)
    damaged, unreal = (
        f"{CHANGED} {evidence} is {what}. {STEPS}"
        for what in ("missing or damaged", "not a real device's PASS")
    )
    assert objection(check_stop, root, notes) == damaged
    for text, said in [
        ("{", damaged),
        (json.dumps({"result": "PASS", "source": "fake"}), unreal),
        (json.dumps({"result": "FAIL", "source": "device"}), unreal),
        (json.dumps({"result": "PASS", "source": "device"}), None),
    ]:
        evidence.write_text(text)
        assert objection(check_stop, root, notes) == said
    edit(root)
    assert objection(check_stop, root, notes) == (
        f"{CHANGED} the last PASS is of other sources in frameworks/base. {STEPS}"
    )


def test_a_session_keeps_to_its_feature_and_its_branches(root, notes):
    begin(root, notes, fresh=True)
    assert objection(check_prompt, root, notes) is None
    git(root / "system/sepolicy", "checkout", "--detach")
    drift = (
        "Not every repository is on the branch dev-sidebar: DRIFT   system/sepolicy: DETACHED, "
        "expected dev-sidebar. `adbgate feature repos` lists them."
    )
    assert (objection(check_prompt, root, notes), objection(check_stop, root, notes)) == (drift, None)
    edit(root)
    assert objection(check_stop, root, notes) == drift
    git(root / "frameworks/base", "checkout", "-b", "other")
    assert objection(check_prompt, root, notes) == (
        "This session started on the feature dev-sidebar, but the tree is now on other. "
        "Switch back, or start a new session."
    )


def test_evidence_that_is_a_pipe_is_not_waited_for(root, notes):
    begin(root, notes, fresh=True)
    edit(root)
    feature = Feature(root, "dev-sidebar")
    Verified(build_id="b", sources=sources_of(feature), report=".").save(feature)
    os.mkfifo(root / "evidence.json")
    assert "is missing or damaged" in objection(check_stop, root, notes)
