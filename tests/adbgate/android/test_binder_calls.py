import pytest

from adbgate.android.binder_calls import BinderReply, binder_call
from adbgate.model.errors import Unobservable


def dumped(*numbers):
    rows = (f"0x{at * 4:08x}: {number % 2**32:08x} '....'" for at, number in enumerate(numbers))
    return "Result: Parcel(\n" + "\n".join(rows) + ")\n"


def test_zeros_are_an_empty_string_and_false():
    assert BinderReply(data=bytes(12)).read("s16", "bool") == ("", False)


def test_an_exception_has_no_values():
    with pytest.raises(ValueError, match=r"^the call returned nothing: security no$"):
        BinderReply("security", "no").read()


@pytest.mark.parametrize(
    "call",
    [
        ("a b", 1),
        ("a", 0),
        ("a", 2**31),
        ("a", 1, -(2**31) - 1),
        ("a", 1, ("i64", -(2**63) - 1)),
        ("a", 1, ("i64", 2**63)),
    ],
)
def test_a_call_that_service_would_misread_is_not_sent(answering, call):
    with pytest.raises(ValueError, match=r"^not a "):
        binder_call(answering({}), *call)


@pytest.mark.parametrize("header", [(-127, 8, 5, 0), (-127, 0, 0), (-128, 8, 5), (-128, 0)])
def test_a_header_is_skipped_exactly(answering, header):
    assert binder_call(answering({"service call": dumped(*header, 7)}), "a", 1).read("i32") == (7,)


def test_each_exception_has_its_name(answering):
    probe = answering({f"service call a {code}": dumped(-code, -1) for code in range(1, 10)})
    assert " ".join(binder_call(probe, "a", code).error for code in range(1, 10)) == (
        "security bad_parcelable illegal_argument null_pointer illegal_state"
        " network_main_thread unsupported_operation service_specific parcelable"
    )


def test_an_empty_reply_proves_nothing(answering):
    with pytest.raises(Unobservable, match="gave an empty reply"):
        binder_call(answering({"service call": "Result: Parcel(NULL)\n"}), "a", 1)
