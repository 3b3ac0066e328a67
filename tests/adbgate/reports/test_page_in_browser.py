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
        wash: page.defaultView.getComputedStyle(page.getElementById("verdict")).backgroundColor,
        tag: page.head.querySelector("meta[name=adbgate-result]").content,
    }"""
    seen = ask(page(records.failing()), probe, blocked=True)
    assert (seen["wash"], seen["tag"]) == ("rgba(0, 0, 0, 0)", "FAIL")
    assert seen["text"].startswith("FAIL\n")
    parts = ["has 1 crash", "Points at the build", "test-keys", "no crash since boot", "Panel.java:42"]
    places = [seen["text"].index(part) for part in parts]
    assert places == sorted(places)
    assert "format_version" not in seen["text"]


@pytest.mark.parametrize("blocked", [False, True], ids=["scripts on", "scripts off"])
def test_markup_in_every_string_stays_text(blocked):
    probe = """return {
        ran: "ran" in page.body.dataset,
        planted: all(".planted").length,
        scripts: all("script").length,
        outputs: texts("#adbgate pre"),
        evidence: JSON.parse(page.getElementById("adbgate-evidence").textContent),
    }"""
    seen = ask(page(records.saying(MARKUP)), probe, blocked=blocked)
    assert (seen["ran"], seen["planted"], seen["scripts"]) == (False, 0, 1)
    assert seen["outputs"] == [*[MARKUP] * 8, f"{MARKUP}2"]
    assert seen["evidence"]["devices"][0]["fingerprint"] == MARKUP
