import pytest

from adbgate.model.record import Record
from support import records
from support.browser import ask, needs_chromium
from support.records import as_page

pytestmark = [pytest.mark.browser, needs_chromium]

MARKUP = (
    "\"'></pre></td></title></script><!--><script>document.body.dataset.ran=1</script>"
    '<img class="planted" src="/planted" onerror="document.body.dataset.ran=1">&amp;'
)


def page(record: Record) -> str:
    return as_page(record)


def test_with_scripts_and_styles_blocked_it_reads_verdict_then_device_then_checks():
    probe = """return {
        text: page.body.innerText,
        rows: all(".results-table-row").length,
        wash: page.defaultView.getComputedStyle(page.getElementById("verdict")).backgroundColor,
        tag: page.head.querySelector("meta[name=adbgate-result]").content,
    }"""
    seen = ask(page(records.failing()), probe, blocked=True)
    assert (seen["rows"], seen["wash"], seen["tag"]) == (0, "rgba(0, 0, 0, 0)", "FAIL")
    assert seen["text"].startswith("FAIL\n")
    parts = ["has 1 crash", "Points at the build", "test-keys", "no crash since boot", "Panel.java:42"]
    places = [seen["text"].index(part) for part in parts]
    assert places == sorted(places)
    assert "format_version" not in seen["text"]
    assert "still tests running" not in seen["text"]


def test_with_scripts_the_results_table_sorts_and_filters():
    probe = """
        const names = () => texts("#results-table .col-testId").map((text) => text.split("[")[0]);
        const first = texts("#results-table .col-result");
        const log = all(".log")[0].innerText;
        const shown = page.getElementById("results-table").checkVisibility();
        page.querySelector("th[data-column-type=testId]").click();
        const sorted = names();
        page.querySelector("input[data-test-result=passed]").click();
        return {first, log, shown, sorted, filtered: names()};
    """
    seen = ask(page(records.failing()), probe)
    assert seen["shown"]
    assert seen["first"] == ["Failed", "Passed", "Passed", "Passed", "Passed"]
    assert "expected: no crash since boot" in seen["log"]
    assert "FATAL EXCEPTION: main" in seen["log"]
    assert seen["sorted"] == ["boot", "crashes", "package", "service", "system_server"]
    assert seen["filtered"] == ["crashes"]


@pytest.mark.parametrize("blocked", [False, True], ids=["scripts on", "scripts off"])
def test_markup_in_every_string_stays_text(blocked):
    probe = """return {
        ran: "ran" in page.body.dataset,
        planted: all(".planted").length,
        scripts: all("script").length,
        outputs: texts("#adbgate pre"),
        logs: texts(".log"),
        cells: texts(".col-testId"),
        evidence: JSON.parse(page.getElementById("adbgate-evidence").textContent),
    }"""
    seen = ask(page(records.saying(MARKUP)), probe, blocked=blocked)
    assert (seen["ran"], seen["planted"], seen["scripts"]) == (False, 0, 2)
    assert seen["outputs"] == [*[MARKUP] * 8, f"{MARKUP}2"]
    assert seen["cells"] == ([] if blocked else [f"{MARKUP}[{MARKUP}]"] * 5)
    assert [f"seen: {MARKUP}" in log for log in seen["logs"]] == ([] if blocked else [True] * 5)
    assert seen["evidence"]["devices"][0]["fingerprint"] == MARKUP
