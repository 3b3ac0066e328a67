"""A zip is read as strictly as the folder that it would be unpacked to."""

import random
import warnings
import zipfile

import pytest

from adbgate._util.refusal import Refused
from adbgate.reports import archive, stored_report
from adbgate.reports.folder import render_reports
from adbgate.reports.stored_report import read_report
from support import records

PASSED = records.written(render_reports, records.passing())
FAILED = records.written(render_reports, records.failing())


def under(folder, files):
    return [(folder + name, text) for name, text in files.items()]


@pytest.fixture
def zipped(tmp_path):
    def pack(members, method=zipfile.ZIP_DEFLATED, name="a.zip"):
        with zipfile.ZipFile(tmp_path / name, "w", method) as file, warnings.catch_warnings(action="ignore"):
            for member, content in members:
                file.writestr(member, content)
        return tmp_path / name

    return pack


@pytest.mark.parametrize(
    "members",
    [
        under("", FAILED),
        under("./", FAILED),
        under("top\\", FAILED),
        [("top/", ""), *under("top/deeper/", FAILED)],
        [*under("top/", FAILED), ("__MACOSX/top/._report.html", ""), (".DS_Store", "")],
        [("top/report.html", FAILED["report.html"])],
        [*under("suite/", PASSED), *under("", FAILED)],
    ],
)
def test_the_report_is_at_the_top_or_in_the_one_folder(zipped, members):
    assert read_report(zipped(members)).checks == records.failing().checks


def test_a_zip_is_known_by_its_content(zipped):
    assert read_report(zipped(PASSED.items(), name="attachment.bin")).result == "PASS"


@pytest.mark.parametrize(
    ("members", "why"),
    [
        ([], "the zip holds no evidence.json"),
        ([("notes.txt", "")], "the zip holds no evidence.json"),
        ([("HANDOFF.md", ""), *under("suite/", PASSED)], "the zip holds no evidence.json"),
        ([*under("a/", PASSED), *under("b/", FAILED)], "the zip holds no evidence.json"),
        ([*under("", FAILED), *under("", PASSED)], '"report.html" twice'),
        ([*under("./", FAILED), *under("", PASSED)], '"report.html" twice'),
        ([*under("", PASSED), ("../evidence.json", "")], "leads out of it"),
        ([*under("", PASSED), ("/evidence.json", "")], "leads out of it"),
        ((PASSED | {"report.html": FAILED["report.html"]}).items(), "do not hold the same record"),
        ((PASSED | {"junit.xml": FAILED["junit.xml"]}).items(), "junit.xml is cut short, or does not agree"),
        ((PASSED | {"report.html": ""}).items(), "a.zip/report.html: "),
        (
            [("evidence.json", FAILED["evidence.json"].replace('"FAIL"', '"PASS"', 1))],
            "the record gives FAIL",
        ),
    ],
)
def test_what_a_folder_would_not_pass_is_refused(zipped, members, why):
    with pytest.raises(Refused, match=why):
        read_report(zipped(members))


def test_a_member_past_the_limit_is_refused_unread(zipped, monkeypatch):
    monkeypatch.setattr(stored_report, "MOST_BYTES", 2**20)
    with pytest.raises(Refused, match=r"evidence\.json: is larger than the limit of 1 MiB"):
        read_report(zipped([("evidence.json", PASSED["evidence.json"] + " " * 2**20)]))


def test_a_member_that_understates_its_size_is_damaged(zipped):
    path = zipped([("evidence.json", PASSED["evidence.json"] + " " * 2**24)])
    size = len(PASSED["evidence.json"])
    path.write_bytes(
        path.read_bytes().replace((size + 2**24).to_bytes(4, "little"), size.to_bytes(4, "little"))
    )
    with pytest.raises(Refused, match="damaged zip: Bad CRC"):
        read_report(path)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_method_that_expands_without_limit_is_refused(zipped, method):
    with pytest.raises(Refused, match="another method than deflate"):
        read_report(zipped(PASSED.items(), method))


def test_an_endless_index_is_refused(zipped, monkeypatch):
    monkeypatch.setattr(archive, "MOST_INDEX_BYTES", 2**20)
    with pytest.raises(Refused, match="lists too many files"):
        read_report(zipped([*PASSED.items(), *((f"{n:01000}", "") for n in range(1100))]))


def test_a_cut_zip_is_not_taken_for_the_zip_inside_it(zipped):
    inner = zipped(PASSED.items(), name="inner.zip").read_bytes()
    path = zipped([("attachments/inner.zip", inner), *FAILED.items()], zipfile.ZIP_STORED)
    whole = path.read_bytes()
    for kept in (whole.index(inner) + len(inner) + 10, len(whole) - 1, 3, 0):
        path.write_bytes(whole[:kept])
        with pytest.raises(Refused, match="damaged zip"):
            read_report(path)


def test_a_damaged_name_does_not_hide_a_report_that_disagrees(zipped):
    path = zipped((PASSED | {"junit.xml": FAILED["junit.xml"]}).items())
    path.write_bytes(b"junit.xmm".join(path.read_bytes().rsplit(b"junit.xml", 1)))
    with pytest.raises(Refused, match="damaged zip"):
        read_report(path)


def test_a_changed_byte_gives_a_refusal_or_the_same_record(zipped):
    path = zipped([("evidence.json", FAILED["evidence.json"]), ("junit.xml", FAILED["junit.xml"])])
    whole, record, chance = path.read_bytes(), read_report(path), random.Random(1)
    refused = 0
    for at in [*range(60), *range(len(whole) - 140, len(whole)), *chance.sample(range(len(whole)), 50)]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ chance.randrange(1, 256)]) + whole[at + 1 :])
        try:
            assert read_report(path) == record
        except Refused:
            refused += 1
    assert refused > 100
