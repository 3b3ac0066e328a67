"""Denials that are incomplete, repeated or hidden."""

import pytest

from adbgate.android.denials import Denial
from adbgate.model.errors import Unobservable
from support.fakes import device_on

AVC = "avc: denied { read } for scontext=u:r:demod:s0 tcontext=u:object_r:demo_file:s0 tclass=file"
DENIAL = Denial("demod", "demo_file", "file", ("read",), "", False)


def logged(message=AVC, tag="SELinux"):
    return {"buffer": "main", "tag": tag, "message": message}


@pytest.mark.parametrize(("old", "new"), [("read", ""), ("tclass=file", ""), ("demod:s0", "demod?")])
def test_an_incomplete_denial_is_neither_counted_nor_dropped(answering, old, new):
    with pytest.raises(Unobservable, match="is incomplete"):
        device_on(answering({}, {"logs": [logged(AVC.replace(old, new))]})).denials()


@pytest.mark.parametrize("tag", ["auditd", "SELinux"])
def test_either_silenced_tag_hides_them(answering, tag):
    with pytest.raises(Unobservable, match="hides them"):
        device_on(answering({}, {"properties": {f"log.tag.{tag}": "S"}})).denials()


def test_one_buffer_of_audit_records_is_enough(answering):
    assert device_on(answering({}, {"properties": {"ro.logd.auditd.main": "false"}})).denials() == []


def test_a_denial_is_reported_although_others_may_be_hidden(answering):
    probe = answering({}, {"logs": [logged(), logged("avc: denied {")]})
    assert (device_on(probe).denials(), len(probe.evidence.unobservable)) == ([DENIAL], 1)


def test_the_buffer_with_more_copies_gives_the_count(answering):
    found = device_on(answering({}, {"logs": [logged(), logged(), logged(tag="auditd")]})).denials()
    assert (found, found[0].count) == ([DENIAL], 2)


def test_types_narrow_the_scope_and_must_be_bare(answering):
    probe = answering({}, {"logs": [logged()]})
    assert device_on(probe).denials(types=["other"]) == []
    with pytest.raises(ValueError, match="bare SELinux name"):
        device_on(probe).denials(types=["u:object_r:demo_file:s0"])


def test_a_single_unnamed_denial_has_no_notes():
    assert (str(DENIAL), DENIAL.count) == ("demod was denied { read } on demo_file:file", 1)
