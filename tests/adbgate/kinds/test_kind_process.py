import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adbgate.errors import Garbled, Unobservable
from adbgate.kinds.process import ProcessCheck
from adbgate.nearest import similar_names
from adbgate.queries.processes import parse_owners, parse_process_names, process, process_names
from adbgate.queries.query import Answer
from adbgate.record import Status
from fakes import BREAKAGES

PASS, FAIL, SKIP = Status.PASS, Status.FAIL, Status.SKIP
DEVICE = {"processes": {"bare": {"pid": 7, "user": "root", "label": ""}}}


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ({}, PASS, "running"),
        ({"absent": True}, FAIL, "running, but should be absent"),
        ({"name": "log"}, FAIL, "not running"),
        ({"name": "$(reboot)", "absent": True}, PASS, "not running, as expected"),
        ({"name": "log", "if_missing": "skip"}, SKIP, "not running"),
        ({"user": "system", "domain": "logd"}, PASS, "running as system in logd"),
        ({"user": 1000, "domain": "u:r:logd:s0"}, PASS, "running as 1000 in u:r:logd:s0"),
        ({"user": 0}, FAIL, 'has uid "1000", expected "0"'),
        ({"domain": "log"}, FAIL, 'has domain "logd", expected "log"'),
        ({"name": "bare", "domain": "x"}, SKIP, "is running, but the device shows no SELinux domain for it"),
        ({"name": "bare", "domain": "x", "user": "logd"}, FAIL, 'has user "root", expected "logd"'),
    ],
)
def test_verdicts(serve, table, status, message):
    line = serve(DEVICE).check(ProcessCheck, **{"name": "logd"} | table)
    assert (line.status, line.message) == (status, message)


def test_every_pid_must_match(serve):
    bench = serve(DEVICE | {"commands": [{"run": "pidof logd", "stdout": "212 7\n"}]})
    assert bench.check(ProcessCheck, name="logd", user="system").status is FAIL
    with pytest.raises(Unobservable, match="logd runs as root, system"):
        _ = process(bench.probe(), "logd").user


def test_a_process_that_ends_between_the_queries_is_skip(serve):
    bench = serve({"commands": [{"run": "pidof logd", "stdout": "9999\n"}]})
    assert bench.check(ProcessCheck, name="logd", user="system").status is SKIP


def test_the_observer_asks_only_for_what_is_read(serve):
    probe = serve().probe()
    logd = process(probe, "logd")
    assert (logd.running, logd.pids, len(probe.trail)) == (True, (212,), 1)
    assert (logd.user, logd.domain, len(probe.trail)) == ("system", "logd", 2)
    missing = process(probe, "logdd")
    assert (missing.user, missing.domain, len(probe.trail)) == (None, None, 3)
    assert process_names(probe) == ("init", "logd", "surfaceflinger", "system_server")
    assert [list(lead(probe)) for lead in probe.leads] == [list(similar_names("logdd", ["logd"]))]


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize(("query", "table"), [("^pidof", {"absent": True}), ("^ps", {"user": "system"})])
def test_a_broken_query_fails(serve, how, query, table):
    bench = serve()
    bench.break_query(query, how)
    line = bench.check(ProcessCheck, name="logd", **table)
    assert (line.status, line.cause) == (FAIL, BREAKAGES[how])


@pytest.mark.parametrize(
    "table",
    [{"name": "-x"}, {"name": "/system/bin/logd"}, {"absent": True, "user": 0}, {"domain": "u:r:logd"}],
)
def test_refusals(table):
    with pytest.raises(ValidationError):
        ProcessCheck.model_validate({"name": "logd"} | table)


def test_names_leave_out_kernel_threads():
    listed = b" PID NAME  \n 1 init \n 2 [kthreadd]\n 3 a b\n 4 init\n 5 \n"
    assert parse_process_names(Answer(listed)) == ("a b", "init")


@pytest.mark.parametrize("rows", [b"", b"1 0 root u:r:ini", b"bad pid\n"])
def test_a_short_list_is_garbled(rows):
    with pytest.raises(Garbled):
        parse_owners(Answer(b"PID UID USER LABEL\n" + rows))


@pytest.mark.parametrize(
    ("parse", "header"), [(parse_owners, "PID UID USER LABEL"), (parse_process_names, "PID NAME")]
)
@given(rows=st.text("01 \n:ur[\r"))
def test_a_parser_gives_a_value_or_garbled(parse, header, rows):
    with contextlib.suppress(Garbled):
        parse(Answer(f"{header}\n{rows}\n".encode()))
