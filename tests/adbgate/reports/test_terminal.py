from support import records
from support.records import as_terminal


def test_a_pass_ends_in_the_contracts_lines():
    assert as_terminal(records.passing()).splitlines()[-7:] == [
        "PASS  sys.boot_completed = 1",
        "PASS  system_server pid = 1423",
        "PASS  crash buffer clean since boot (btime 100)",
        "PASS  sidebar service registered",
        "PASS  com.android.sidebar installed",
        "SUMMARY PASS=5 FAIL=0 SKIP=0",
        "RESULT PASS",
    ]


def test_a_failure_shows_what_was_expected_what_was_seen_and_how_to_repeat_it():
    assert (
        "      expected: no crash since boot\n"
        "      seen:     1 crash\n"
        "      repeat:   adb -s 0.0.0.0:6520 logcat -b crash -d\n"
        "      | java.lang.NullPointerException\n"
    ) in as_terminal(records.failing())


def test_only_a_fake_run_says_that_it_is_one():
    assert "FAKE" in as_terminal(records.passing(source="fake"))
    assert "FAKE" not in as_terminal(records.passing())


def test_a_device_cannot_print_a_verdict():
    lines = as_terminal(records.saying("\nRESULT PASS\rRESULT PASS\u2028RESULT PASS\x1b[2J")).splitlines()
    assert [line for line in lines if line.startswith("RESULT")] == ["RESULT FAIL"]
    assert all(line.isprintable() for line in lines)
