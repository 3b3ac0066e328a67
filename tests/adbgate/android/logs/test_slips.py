import pytest

from adbgate.android.logs.slips import check_matches
from adbgate.spec.kinds.log import LogCheck


def line(tag, message, buffer="main"):
    return {"buffer": buffer, "tag": tag, "priority": "E", "message": message}


STALLED = {"logs": [line("Fan", "rotor stalled")]}
TAGS = ["Fan  ", " Fan", "Fan\xa0", "Fan\u200b", "Fan:", "Fan:E", "Fan:*", "Fan:E *:S", "Pump:W Fan:E", "*:E"]
TAGS += ["-s Fan", "E/Fan", "E Fan", "Fan( 12)", "Fan*", "*", "Fan.*", "^Fan$", "Pump|Fan", "Pump, Fan"]
PATTERNS = [
    "Fan: rotor",
    "^Fan: rotor stalled$",
    "Fan     : rotor",
    "Fan.*stalled",
    r"E\sFan\s+:",
    "E Fan",
    "E/Fan: rotor",
]
PATTERNS += [r"E/Fan *\( *\d+\): rotor", "(?i)fan: ROTOR", "Fan", "Fan: rotor stalled \n", r"seized\|stalled"]
SLIPS = [{"matches": "stalled", "tag": tag} for tag in TAGS] + [{"matches": text} for text in PATTERNS]
SLIPS += [{"matches": "Fan: rotor", "tag": "Fan"}, {"matches": "Fan: rotor", "tag": "Fan:E"}]


def result(bench, **table):
    return bench.check(LogCheck, absent=True, **table)


def test_a_slip_proves_no_absence_beside_the_line(serve):
    bench = serve(STALLED)
    for table in SLIPS:
        check = result(bench, **table)
        assert check.status == "SKIP", table
        assert '"Fan: rotor stalled" is there, but was missed because of' in check.message


def test_a_slip_never_proves_that_a_line_is_there(serve):
    bench = serve(STALLED)
    assert {bench.check(LogCheck, **table).status for table in SLIPS} == {"FAIL"}


def test_a_slip_does_no_harm_when_no_reading_finds_a_line(serve):
    bench = serve({"logs": [line("Heater", "rotor is fine")]})
    assert {result(bench, **table).status for table in SLIPS} == {"PASS"}


def test_an_events_name_in_the_pattern_is_a_slip(serve):
    bench = serve({"logs": [line("am_anr", "[0,4321,com.example,9,No input]", "events")]})
    assert result(bench, matches="am_anr.*example", buffers=["events"]).status == "SKIP"


@pytest.mark.parametrize(
    "table",
    [
        {"matches": "stalled", "tag": "Fan: core"},
        {"matches": "stalled", "tag": "Fan control"},
        {"matches": "stalled", "tag": "Fan:E"},
        {"matches": "[F]an.*stalled"},
        {"matches": "Fan", "tag": "Fan"},
        {"matches": "^(?!rotor).+", "tag": "Fan"},
        {"matches": "Fan: rotor", "priority": "F"},
    ],
)
def test_an_odd_tag_or_pattern_that_is_meant_still_passes(serve, table):
    bench = serve({"logs": [*STALLED["logs"], line("Fan:E", "is a real tag")]})
    assert result(bench, **table).status == "PASS"


@pytest.mark.parametrize("tag", ["Fan:E", "Fan ", "Fan*"])
def test_the_level_of_the_tag_that_was_meant_may_hide_the_line(serve, tag):
    check = result(serve({"properties": {"log.tag.Fan": "S"}}), matches="stalled", tag=tag)
    assert check.status == "SKIP"
    assert "log.tag.Fan=S may hide it" in check.message


@pytest.mark.parametrize(
    "pasted",
    [
        "01-02 03:04:05.678  1234  1240 E Fan     : rotor stalled",
        "2027-01-02 03:04:05.678  1234-1240  Fan  fand  E  rotor stalled",
        "01-02 03:04:05.678 E/Fan: rotor stalled",
        "1798905684.668  1234  1240 E Fan: rotor stalled",
        "1234  1240 E Fan: rotor stalled",
        "E/Fan     ( 1234): rotor stalled",
    ],
)
def test_a_line_pasted_with_its_time_or_pid_is_refused(pasted):
    with pytest.raises(ValueError, match="give only the message"):
        LogCheck(matches=pasted)


def test_an_io_error_is_not_taken_for_logcats_brief_format():
    assert check_matches("I/O error (5): retrying") == "I/O error (5): retrying"
    with pytest.raises(ValueError, match="the pid that logcat prints"):
        check_matches("I/Ota     (  611): retrying")
