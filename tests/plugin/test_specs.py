"""Specs and waivers, in whole runs."""

import pytest

from support.runs import ADBGATE, open_project

SERVICE = '[[service]]\nname = "sidebar"\n'
NOT_HERE = 'only_if = { property = "ro.build.type", equals = "eng" }\n'
GONE = '[[service]]\nname = "gone"\nif_missing = "skip"\n'
CRASH = {"message": "FATAL EXCEPTION: main\nProcess: org.noisy, PID: 1\nOops"}


def waiver(what, expires="2999-01-01"):
    return f'[[waiver]]\n{what}\nreason = "b/1"\nexpires = {expires}\n'


@pytest.mark.parametrize("how", ["verify", "pytest"])
def test_a_spec_runs_after_the_three_first_checks(project, how):
    project.write({"v.toml": 'name = "mine"\n' + SERVICE + SERVICE + NOT_HERE})
    run = getattr(project, how)("v.toml").ends("PASS").shows("SUMMARY PASS=4 FAIL=0 SKIP=0")
    assert run.checks[3:] == [
        "PASS  service sidebar registered",
        'N/A   service sidebar #2 does not apply: property ro.build.type = "userdebug", expected "eng"',
    ]
    assert project.evidence()["suite"]["name"] == "mine"


@pytest.mark.parametrize(
    ("text", "args"),
    [
        (SERVICE + NOT_HERE, ["v.toml"]),
        ('name = "empty"', ["v.toml"]),
        (SERVICE * 2, ["v.toml::service sidebar"]),
        (SERVICE + '[[command]]\nrun = "true"', ["v.toml", "-k", "not command"]),
        ('[[command]]\nrun = "true"', ["v.toml", "--setup-only"]),
        (GONE + waiver('check = "service gone"'), ["v.toml"]),
        (SERVICE + GONE + waiver('check = "service gone"', "2020-01-01"), ["v.toml"]),
        (SERVICE + GONE + waiver('check = "service gone"'), ["v.toml", "-k", "not gone"]),
    ],
)
def test_a_spec_that_proves_nothing_or_less_than_it_says_is_incomplete(project, text, args):
    project.write({"v.toml": text})
    project.verify(*args).ends("INCOMPLETE")
    assert "true" not in project.device.commands


def test_a_folder_requires_its_specs_and_leaves_other_toml_alone(project):
    test = "def test_a(device):\n    assert device.getprop('ro.build.id')\n"
    project.write({"f/a.toml": GONE, "f/build.toml": "[[artifact]]\n", "f/test_a.py": test})
    project.pytest("f").ends("INCOMPLETE").shows("SKIP  service gone", "SUMMARY PASS=4 FAIL=0 SKIP=1")


def test_a_bad_spec_is_refused_before_the_device_is_asked(project):
    project.write({"v.toml": SERVICE + "descripter = 1"})
    project.verify("v.toml").refused("v.toml:1: [[service]] #1: descripter: unknown key")
    project.run(*ADBGATE, "lint", "v.toml").refused("did you mean 'descriptor'?")
    assert project.device.commands == []


def test_waivers_cover_a_crash_and_a_skip_and_are_in_every_report(tmp_path):
    waivers = waiver('process = "org.noisy"') + waiver('check = "service gone"') + waiver('process = "quiet"')
    with open_project(tmp_path, {"logs": [CRASH]}) as project:
        project.write({"v.toml": SERVICE + GONE + waivers})
        run = project.verify("v.toml").ends("PASS")
        assert project.reported() == "PASS"
    run.shows("SKIP  service gone not registered (waived until 2999-01-01)")
    for text in [
        run.stdout,
        *((tmp_path / "reports/latest" / n).read_text() for n in ("report.html", "junit.xml")),
    ]:
        assert "for crashes of org.noisy until 2999-01-01 (b/1): covered org.noisy: Oops" in text
        assert "for crashes of quiet until 2999-01-01 (b/1): unused" in text


def test_the_waivers_option_serves_the_bundled_suite_until_the_date(tmp_path):
    with open_project(tmp_path, {"logs": [CRASH]}) as project:
        noisy = 'process = "org.noisy"'
        project.write({"live.toml": waiver(noisy), "old.toml": waiver(noisy, "2020-01-01")})
        project.verify("--waivers=live.toml").ends("PASS")
        assert "EXPIRED" in project.verify("--waivers=old.toml").ends("FAIL").stdout


def test_checks_that_fail_from_one_cause_say_so(tmp_path):
    with open_project(tmp_path, {"faults": [{"command": "^service", "kind": "drop"}]}) as project:
        project.write({"v.toml": SERVICE * 20})
        run = project.verify("v.toml").ends("FAIL")
    assert run.stdout.count("(same cause as service sidebar)") == 19
    assert run.stdout.count("repeat:") == 1
    assert "and 19 more with the same cause" in (tmp_path / "reports/latest/report.html").read_text()


def test_five_hundred_checks_cost_a_handful_of_queries(project):
    services = "".join(f'[[service]]\nname = "stock_{n}"\n' for n in range(280))
    packages = "".join(f'[[package]]\nname = "com.android.stock{n}"\n' for n in range(220))
    project.write({"v.toml": services + packages})
    project.verify("v.toml").ends("PASS").shows("SUMMARY PASS=503 ")
    assert len([c for c in project.device.commands if c.startswith(("service", "pm", "am"))]) == 3


def test_a_far_expiry_is_pointed_out_everywhere(project):
    project.write({"v.toml": SERVICE + waiver('process = "quiet"')})
    texts = [project.verify("v.toml", "--report-dir=r").ends("PASS").stdout]
    texts += [(project.path / "r" / name).read_text() for name in ("report.html", "junit.xml")]
    for words in ("summary r", "gate r --suite=v.toml", "lint v.toml"):
        texts.append(project.run(*ADBGATE, *words.split()).stdout)
    assert ["expires on 2999-01-01, more than two years away" in text for text in texts] == [True] * 6


def test_a_waiver_does_not_cover_a_baseline_check(tmp_path):
    with open_project(tmp_path, {"extends": "logging-off"}) as project:
        project.write({"v.toml": SERVICE + waiver('check = "crash buffer"')})
        run = project.verify("v.toml").ends("INCOMPLETE")
    run.shows("SKIP  crash buffer", "waiver: v.toml #1 names crash buffer, and a baseline check cannot be")
