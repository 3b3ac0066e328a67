from adbgate.model import verdict
from adbgate.model.record import RunOptions
from adbgate.reports.folder import ReportFolder
from adbgate.reports.publish import publish
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Finished, Plan, Setup
from support import records
from support.runs import open_project


def test_a_run_is_decided_once_for_all_of_its_reports(tmp_path, monkeypatch):
    decided, find_gaps = [], verdict._gaps
    monkeypatch.setattr(verdict, "_gaps", lambda record: decided.append(record) or find_gaps(record))
    green, collector = records.passing(), ResultCollector()
    opening = Setup("device", RunOptions(), (records.SERIAL,), None), Plan(green.suite, {})
    for event in (*opening, *green.devices, *green.commands, *green.checks, Finished(0)):
        collector.add(event)
    outcome = publish(collector, *(ReportFolder.create(str(tmp_path / name)) for name in "ab"))
    assert (outcome.text.splitlines()[-1], decided) == ("RESULT PASS", [outcome.record])


def test_a_replay_gives_its_dates_and_points_at_a_question_that_was_not_recorded(tmp_path):
    with open_project(tmp_path, {"extends": "native-crash"}) as project:
        project.verify("--record=r.json").ends("FAIL")
        project.write({"test_a.py": 'def test_a(device):\n    device.shell("id")\n'})
        run = project.verify("test_a.py", "--replay=r.json", "--report-dir=out").ends("FAIL")
    run.shows("time: btime 100 is 1970-01-01 00:01:40 UTC")
    crash, asked = project.evidence("out")["checks"][2:4]
    assert [time["of"] for time in crash["times"]] == ["boot", "event"]
    assert (crash["not_recorded"], asked["not_recorded"], "the lab" in run.stdout) == (False, True, False)
