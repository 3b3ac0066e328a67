"""Files, processes, services, flags and settings: answers that are nearly right."""

import pytest

from adbgate.android.files import Inode, file, parse_digest, parse_inode
from adbgate.android.flags import parse_flags
from adbgate.android.init_services import init_service, init_service_names
from adbgate.android.memory import parse_meminfo
from adbgate.android.processes import Owner, Process, parse_owners, parse_pids, parse_process_names, pidof
from adbgate.android.selinux import context_in, parse_mode, spelled_like
from adbgate.android.settings import device_config, parse_stored, parse_stored_names
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer

GONE = ("", "stat: '/a': No such file or directory\n", 1)
FLAG = b"a.b enabled - default read-only\n"
LABEL = "u:object_r:a_file:s0"


@pytest.mark.parametrize(
    ("parse", "answer"),
    [
        (parse_inode, Answer(b"81a4 1 ?\n", GONE[1].encode(), 1)),
        (parse_digest, Answer(b"0" * 64 + b"\n", b"sha256sum: /a: I/O error\n")),
        (parse_flags, Answer(b"", b"Error: storage not found\n", 1)),
        (parse_flags, Answer(b"", b"", 127)),
        (parse_flags, Answer(FLAG, b"", 1)),
        (parse_flags, Answer(FLAG.replace(b"only", b"onlyx"))),
        (parse_pids, Answer(b"7\n", b"", 1)),
        (parse_process_names, Answer(b"1 init\n2 a\n")),
        (parse_process_names, Answer(b"PID S CMD NAME\n1x S init init\n")),
        (parse_mode, Answer(b"Enforcing\n", b"enforcing status: Permission denied\n", 1)),
        (parse_stored, Answer(b"1\n", b"SecurityException: no\n")),
        (parse_stored, Answer(b"1\n", b"", 255)),
        (parse_meminfo, Answer(b"TOTAL PSS: 1\n", b"Error with service 'meminfo' while dumping: x\n")),
        (parse_meminfo, Answer(b"TOTAL PSS: 1,000\n")),
        (parse_meminfo, Answer(b"TOTAL PSS: 1")),
    ],
)
def test_a_nearly_right_answer_is_garbled(parse, answer):
    with pytest.raises(Garbled):
        parse(answer)


@pytest.mark.parametrize(
    "ask",
    [
        lambda probe: file(probe, "/a\0"),
        lambda probe: file(probe, "/" * 4096),
        lambda probe: init_service(probe, "a b"),
        lambda probe: device_config(probe, "a", ""),
        lambda probe: pidof(""),
        lambda probe: pidof("-s"),
    ],
)
def test_a_bad_name_is_not_sent(answering, ask):
    with pytest.raises(ValueError, match=r"^not (an absolute path|the name|a name|a process)"):
        ask(answering({}))


def test_the_longest_path_of_slashes_is_the_root(answering):
    assert file(answering({"stat": "41ed 0 ?\n"}), "/" * 4095).path == "/"


@pytest.mark.parametrize(
    ("itself", "expected"),
    [
        (GONE, (False, False, None, False)),
        (f"a1ff 3 {LABEL}\n", (False, True, None, False)),
        (f"81a4 3 {LABEL}\n", (True, False, 3, True)),
    ],
    ids=["absent", "broken link", "made between the two looks"],
)
def test_a_path_that_leads_nowhere_gets_a_second_look(answering, itself, expected):
    found = file(answering({"stat -L": GONE, "stat -c": itself}), "/a")
    assert (found.present, found.broken_link, found.size, found.labelled) == expected


def test_a_file_that_goes_away_has_no_digest(answering):
    gone = ("", "sha256sum: /a: No such file or directory\n", 1)
    with pytest.raises(Unobservable, match="went away"):
        _ = file(answering({"stat": "81a4 3 ?\n", "sha256sum": gone}), "/a").sha256


def test_words_in_place_of_a_label_are_no_label():
    assert parse_inode(Answer(b"81a4 3 no label\n")) == Inode(0o100644, 3, None)
    assert [context_in(text) for text in (LABEL, f"{LABEL} x", "?")] == [LABEL, None, None]


def test_a_label_is_spelled_like_the_expected_one():
    assert [spelled_like(expected, LABEL) for expected in ("b", "u:r:b:s0")] == ["a_file", LABEL]


def test_an_owner_keeps_its_pid_and_uid_apart():
    assert parse_owners(Answer(b"PID UID USER LABEL\n7 1000 system\n")) == {7: Owner(7, 1000, "system", None)}


def test_a_process_made_by_hand_has_no_owner():
    with pytest.raises(ValueError, match="not read from a device"):
        _ = Process("a", (7,)).user


def test_a_service_whose_pid_is_no_number_has_no_process(answering):
    probe = answering({}, {"properties": {"init.svc.demo": "running", "init.svc_debug_pid.demo": "1x"}})
    with pytest.raises(Unobservable, match="shows no pid"):
        _ = init_service(probe, "demo").process


def test_a_misspelt_service_leads_to_its_neighbour(answering):
    probe = answering({"^getprop$": "[init.svc.demod]: [running]\n[ro.a]: [1]\n"})
    assert init_service_names(probe) == ["demod"]
    assert init_service(probe, "demo").state is None
    assert "demod" in " ".join(probe.likely_causes[0](probe))


def test_only_settings_with_values_are_listed():
    assert parse_stored_names(Answer(b"a=1\nmore of it\nb=null\n")) == {"a"}
