import pytest
from pydantic import ValidationError

from adbgate.model.record import Status
from adbgate.spec.kinds.binder_call import BinderCallCheck
from support.fakes import BREAKAGES

CALL = {"service": "sidebar", "code": 2}
DENIED = {"exception": -1, "message": "no"}
ROW = "0x00000000: 00000000 00000001 00000002 00000003 '................'"


@pytest.mark.parametrize(
    ("reply", "table", "status", "message"),
    [
        ({}, {}, "PASS", "returned normally"),
        ({}, {"returns": []}, "PASS", "returned nothing"),
        ({"returns": [True]}, {"returns": [{"bool": False}]}, "FAIL", "returned true, expected false"),
        (
            {"returns": ["a') é", -1, -1]},
            {"returns": [{"s16": "a') é"}, {"i64": -1}]},
            "PASS",
            'returned "a\') é", -1',
        ),
        ({"returns": [0x3DCCCCCD]}, {"returns": [{"f": 0.1}]}, "PASS", "returned 0.1"),
        (
            {"returns": ["x"]},
            {"returns": [{"i32": 1}]},
            "FAIL",
            "returned the bytes 01000000 78000000, expected 1: 4 bytes are left over",
        ),
        (DENIED, {}, "FAIL", 'threw security "no", expected a normal return'),
        (DENIED, {"exception": "security", "message_matches": "^no$"}, "PASS", 'threw security "no"'),
        (
            DENIED,
            {"exception": "security", "message_matches": "y"},
            "FAIL",
            'threw security "no", expected a match for /y/',
        ),
        ({}, {"exception": "security"}, "FAIL", "returned normally, expected the exception security"),
        (
            {},
            {"code": 9},
            "FAIL",
            "failed: the service has no method with code 9, or the method threw an exception "
            "that a reply cannot carry; logcat shows one under the tag JavaBinder",
        ),
        ({}, {"service": "gone"}, "FAIL", "failed: the service is not registered"),
        (
            {},
            {"service": "DockObserver"},
            "SKIP",
            "cannot be made: the service is registered, but the shell may not call it; use adb root",
        ),
    ],
)
def test_verdicts(serve, reply, table, status, message):
    line = serve({"binder_replies": {"sidebar:2": reply}}).check(BinderCallCheck, **CALL | table)
    assert (line.status, line.message) == (Status[status], message)


@pytest.mark.parametrize(
    ("parcel", "status"),
    [
        ("NULL)", "SKIP"),
        ("00000007    '....')", "SKIP"),
        ('Error: 0xffffffff "Operation not permitted")', "SKIP"),
        ('Error: 0xffffffffffffffe0 "Broken pipe")', "FAIL"),
        (f"\n{ROW}", "FAIL"),
        (f"\n{ROW}\n{ROW})", "FAIL"),
        (f"\n  {ROW}\n  Object #0 @ 0x4: 'sh*\\x85' = 0x1)", "PASS"),
        ("ffffff80 00000008 00000005  '............')", "PASS"),
        ("ffffff81 00000004 fffffffd ffffffff '................')", "FAIL"),
    ],
)
def test_replies_with_exit_0(serve, parcel, status):
    bench = serve()
    bench.add_fault(
        command="service call", kind="error", status=0, stdout=f"Result: Parcel({parcel}\n", stderr=""
    )
    assert bench.check(BinderCallCheck, **CALL).status is Status[status]


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_broken_query_fails(serve, how):
    bench = serve()
    bench.break_query("service call", how)
    line = bench.check(BinderCallCheck, **CALL)
    assert (line.status, line.cause) == (Status.FAIL, BREAKAGES[how])


@pytest.mark.parametrize(
    "table",
    [
        {"service": "-h"},
        {"code": 0},
        {"args": [{}]},
        {"args": [{"i32": 1, "i64": 1}]},
        {"args": [{"s16": "x" * 9000}] * 2},
        {"returns": [], "exception": "security"},
        {"message_matches": "no"},
    ],
)
def test_refusals(table):
    with pytest.raises(ValidationError):
        BinderCallCheck.model_validate(CALL | table)
