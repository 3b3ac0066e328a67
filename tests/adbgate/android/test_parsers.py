"""The short parsers: what each reads, and what it refuses."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.clock import BOOT_ID, BOOT_TIME, NOW
from adbgate.android.crashes.buffer import CRASHES
from adbgate.android.packages import CURRENT_USER, packages
from adbgate.android.processes import pidof
from adbgate.android.properties import PROPERTIES, Properties, one_property
from adbgate.android.services import PACKAGE_SERVICE_IS_UP, SERVICES
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

PIDS, PACKAGES, PROPERTY = pidof("x"), packages(0, only_enabled=False), one_property("x")
UUID = "6f1c2a9e-3b7d-4c58-9a10-d2e4f6a8b0c1"
GOOD = [
    (BOOT_ID, f"{UUID}\n", UUID),
    (BOOT_TIME, "cpu  1 2\nbtime 17\nprocesses 9\n", 17 * 10**9),
    (NOW, "17.000000005\n", 17 * 10**9 + 5),
    (CURRENT_USER, "10\n", 10),
    (PACKAGES, "package:a.b\npackage:android\n", {"a.b", "android"}),
    (PIDS, "14 9 \n", (14, 9)),
    (PROPERTY, "a\nb \n", "a\nb "),
    (PROPERTIES, "[a]: [x\n\ny]\n[b]: []\n", Properties({"a": "x\n\ny", "b": ""}, True)),
    (SERVICES, "Found 2 services:\n0\ta.I/default: []\n1\tb: [x: [y]]\n", {"a.I/default": "", "b": "x: [y]"}),
    (PACKAGE_SERVICE_IS_UP, "Service package: found\n", True),
    (PACKAGE_SERVICE_IS_UP, "Service package: not found\n", False),
    (CRASHES, "--------- beginning of crash\n", ()),
]
NAMES = st.text("abZ09._-", min_size=1, max_size=8).map("n{}".format)


def read(query, text):
    return query.read(Answer(text.encode()))


@pytest.mark.parametrize(("query", "text", "value"), GOOD)
def test_a_good_answer_is_read_despite_crlf_and_noise_on_stderr(query, text, value):
    assert read(query, text) == value
    assert query.read(Answer(text.replace("\n", "\r\n").encode(), b"WARNING: linker\n")) == value


@pytest.mark.parametrize(("query", "text", "value"), GOOD)
@pytest.mark.parametrize("status", [1, 255])
def test_a_good_answer_with_a_bad_status_is_refused(query, text, value, status):
    with pytest.raises(Garbled, match=f"^exit status {status}: "):
        query.read(Answer(text.encode(), b"", status))


@pytest.mark.parametrize(
    ("query", "text", "why"),
    [
        *[(BOOT_ID, t, f'expected a boot id, got "{t}"') for t in ("", UUID[1:], UUID.upper(), UUID + "0")],
        *[
            (BOOT_TIME, text, "/proc/stat has no readable btime")
            for text in ("", "btime \n", "btime -1\n", "btime 1 2\n", "btime 1\nbtime 2\n", "btime \u0661\n")
        ],
        *[(NOW, t, f'expected the time in seconds and nanoseconds, got "{t}"') for t in ("17.N", "17.5")],
        *[(CURRENT_USER, t, f'expected a user id, got "{t}"') for t in ("", "-1", "0\n0", "\u0661")],
        *[(PIDS, t, f'expected process ids, got "{t}"') for t in ("", "0", "1 x", "1\n2", "1" * 11)],
        (PACKAGES, "", "the list lacks package:android, which every user has"),
        (PACKAGES, "package:android.x\n", "the list lacks package:android, which every user has"),
        (PACKAGES, "package:android\npackage:a b\n", 'expected "package:NAME", got "package:a b"'),
        (PROPERTY, "1", 'expected a whole line of text, got "1"'),
        (PROPERTIES, "", "the list of properties is empty"),
        (PROPERTIES, "[a]: [1]\n[b]: [2", "the list of properties is cut short"),
        (PROPERTIES, "oops\n[a]: [1]\n", 'expected [name]: [value], got "oops"'),
        (SERVICES, "", 'expected "Found N services:", got ""'),
        (SERVICES, "oops\n", 'expected "Found N services:", got "oops"'),
        (
            SERVICES,
            "Found 0 services:\n",
            "0 services are listed, which means that servicemanager did not answer",
        ),
        (SERVICES, "Found 2 services:\n0\ta: []\n", "the header promises 2 services, but 1 are listed"),
        (SERVICES, "Found 0 services:\n0\ta: []\n", "the header promises 0 services, but 1 are listed"),
        (SERVICES, "Found 1 services:\n1\ta: []\n", 'expected row 0 of the service list, got "1\ta: []"'),
        (SERVICES, "Found 1 services:\n0\ta: [\n", 'expected row 0 of the service list, got "0\ta: ["'),
        (PACKAGE_SERVICE_IS_UP, "found", 'expected found or not found, got "found"'),
        (CRASHES, "read failure\n", 'expected a log record, got "read failure"'),
    ],
)
def test_a_bad_answer_is_refused_with_the_reason(query, text, why):
    with pytest.raises(Garbled) as caught:
        read(query, text)
    assert str(caught.value) == why


def test_only_a_silent_status_1_means_that_no_process_runs():
    assert PIDS.read(Answer(b"", b"", 1)) == ()
    with pytest.raises(Garbled, match=r"^exit status 1: no /proc here$"):
        PIDS.read(Answer(b"", b" no /proc\nhere\n", 1))
    with pytest.raises(Garbled, match=r"^exit status 127$"):
        PIDS.read(Answer(b"", b"", 127))


def test_an_empty_package_list_repeats_what_pm_said():
    with pytest.raises(Garbled, match=r"every user has; exit status 0: SecurityException$"):
        PACKAGES.read(Answer(b"", b"SecurityException\n"))


@pytest.mark.parametrize(("query", "text", "value"), GOOD)
@given(at=st.integers(0, 60), cut=st.integers(0, 9), junk=st.binary(max_size=6) | st.just(b"9" * 5000))
def test_a_damaged_answer_raises_nothing_but_garbled(query, text, value, at, cut, junk):
    good = text.encode()
    at %= len(good)
    with suppress(Garbled):
        assert isinstance(query.read(Answer(good[:at] + junk + good[at + cut :])), type(read(query, text)))


@given(st.uuids(), st.integers(0, 2**62), st.lists(st.integers(1, 2**22), min_size=1, max_size=4))
def test_ids_and_times_are_read_back(boot, seconds, pids):
    assert read(BOOT_ID, f"{boot}\n") == str(boot)
    assert read(BOOT_TIME, f"btime {seconds}\n") == seconds * 10**9
    assert read(NOW, f"{seconds}.{pids[0]:09}\n") == seconds * 10**9 + pids[0]
    assert read(PIDS, " ".join(map(str, pids)) + "\n") == tuple(pids)
    assert read(CURRENT_USER, f"{pids[0]}\n") == pids[0]


@given(st.sets(NAMES, max_size=5))
def test_packages_are_read_back(names):
    names = names | {"android"}
    assert read(PACKAGES, "".join(f"package:{name}\n" for name in names)) == names


@given(st.dictionaries(NAMES, st.text("a.[]: \t\x0c\u2028"), min_size=1, max_size=5))
def test_services_are_read_back_and_a_list_that_lacks_a_line_is_refused(services):
    lines = [f"Found {len(services)} services:\n"]
    lines += [f"{row}\t{name}: [{descriptor}]\n" for row, (name, descriptor) in enumerate(services.items())]
    assert read(SERVICES, "".join(lines)) == services
    for lost in range(len(lines)):
        with pytest.raises(Garbled):
            read(SERVICES, "".join(lines[:lost] + lines[lost + 1 :]))


@given(st.dictionaries(NAMES, st.text("a[]\n\x0c"), min_size=1, max_size=5))
def test_properties_are_read_back(values):
    listing = "".join(f"[{name}]: [{value}]\n" for name, value in sorted(values.items()))
    assert read(PROPERTIES, listing).values == values
    assert [read(PROPERTY, f"{value}\n") for value in values.values()] == list(values.values())


@pytest.mark.parametrize(
    "listing",
    ["[b]: []\n[a]: []\n", "[a]: [1]\n[a]: [2]\n", "[a]: [1\n[b]: [2]\n", "[a]: [1]\nx]\n[b]: [2]\n"],
)
def test_a_list_of_properties_that_can_be_read_in_two_ways_says_so(listing):
    assert read(PROPERTIES, listing).unambiguous is False


@pytest.mark.parametrize(
    "listing", ["Found 1 services: error\n0\tsidebar: []\n", "Found 1 services:\n0\tsidebar: [] error\n"]
)
def test_a_service_list_with_text_after_a_line_is_refused(listing):
    with pytest.raises(Garbled, match=r"^expected "):
        read(SERVICES, listing)
