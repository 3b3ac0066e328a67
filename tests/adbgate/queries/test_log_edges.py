"""Log lines whose tag and priority cannot be read."""

import pytest

from adbgate.errors import Unobservable
from adbgate.queries.log import log

LINES = {"^logcat": "300.0 ready\n301.0 7 7 I Demo: other\n"}


def test_an_unreadable_line_is_found_by_its_text_alone(answering):
    assert [record.message for record in log(answering(LINES), "ready")] == ["ready"]


@pytest.mark.parametrize("only", [{"priority": "E"}, {"tag": "Demo"}])
def test_an_unreadable_line_neither_meets_a_filter_nor_fails_it(answering, only):
    with pytest.raises(Unobservable, match="tag and priority are unreadable"):
        log(answering(LINES), "ready", **only)


@pytest.mark.parametrize(("tag", "leads"), [(None, 0), ("Demo", 0), ("Demon", 1)])
def test_only_an_unseen_tag_leads_to_similar_ones(answering, tag, leads):
    probe = answering(LINES)
    assert (log(probe, "absent", tag=tag), len(probe.leads)) == ([], leads)


def test_every_buffer_may_be_read_at_once(answering):
    assert len(log(answering(LINES), "other", buffers=["main", "system", "crash", "events", "radio"])) == 1


@pytest.mark.parametrize("bad", [{"buffers": []}, {"priority": "X"}])
def test_bad_arguments_are_refused(answering, bad):
    with pytest.raises(ValueError, match=r"^not a "):
        log(answering({}), "a", **bad)


@pytest.mark.parametrize(
    "lines",
    [
        "300.0 7 7 I adbd: ready\n",
        "300.0 7 7 I Demo: service requested 'ready'\n",
    ],
)
def test_only_adbds_account_of_a_command_is_left_out(answering, lines):
    assert len(log(answering({"^logcat": lines}), "ready")) == 1
