import re

from adbgate.model.cause import Cause
from adbgate.model.record import Status
from support import records
from support.records import as_page


def page(record):
    return as_page(record)


def fleet(size):
    """The last device is lost, and every second one has the same crash."""
    record = records.passing(tuple(f"cvd-{n}" for n in range(size)))
    for n, check in enumerate(record.checks[2:-5:10]):
        check.status, check.cause, check.message = Status.FAIL, Cause.CRASHED, f"has a crash, pid {n}"
    for check in record.checks[-5:]:
        check.status, check.cause, check.message = Status.FAIL, Cause.UNREACHABLE, "is offline"
    return record


def test_a_shared_failure_is_one_reason():
    assert re.findall("<li>(.*?)</li>", page(fleet(20)).split("</header>")[0].split("<header")[1]) == [
        "crash buffer has a crash, pid 0 [cvd-0], and alike on 9 more devices",
        "sys.boot_completed (and 4 more checks) is offline [cvd-19]",
    ]


def test_each_cell_links_to_its_row_and_trouble_comes_first():
    record = fleet(3)
    html = page(record)
    grid = html.split('<section id="grid">')[1].split("</section>")[0]
    cells = re.findall(r'href="#check-(\d+)">(?:<b>)?(\w+)', grid)
    assert [int(place) for place, _ in cells] == [*range(5), *range(10, 15), *range(5, 10)]
    for place, word in cells:
        assert f'data-status="{word}" id="check-{place}"' in html


def test_a_missing_result_is_shown():
    record = records.passing(("a", "b"))
    record.checks.pop()
    assert page(record).count(">none</td>") == 1


def test_one_device_has_no_grid_and_shows_its_aliases():
    html = page(records.passing(devices=[records.device(aliases=["<twin>"])]))
    assert 'id="grid"' not in html
    assert "also named &lt;twin&gt;; counted once" in html
