import pytest

from support.fakes import device_on

READY = {"message": "panel ready", "buffer": "main", "tag": "Sidebar", "priority": "I", "at": "300"}


def test_the_call_gives_messages_as_written(serve):
    probe = serve({"logs": [READY | {"message": "a\\b"}]}).probe()
    assert device_on(probe).log(r"^a\\b$") == [(300 * 10**9, 4321, "I", "Sidebar", "a\\b")]
    with pytest.raises(ValueError, match="not a list of log buffers"):
        device_on(probe).log("a", buffers=["main -c"])


def test_an_event_is_found_by_its_name(serve):
    event = {"buffer": "events", "tag": "boot_progress_ams_ready", "message": "[7,ready]", "at": "300"}
    found = serve({"logs": [event]}).device().log("ready", tag=event["tag"], buffers=["events"])
    assert found == [(300 * 10**9, 4321, "I", "boot_progress_ams_ready", "[7,ready]")]


@pytest.mark.parametrize("bad", [{"buffers": []}, {"priority": "X"}])
def test_bad_arguments_are_refused(serve, bad):
    with pytest.raises(ValueError, match=r"^not a "):
        serve().device().log("a", **bad)


@pytest.mark.parametrize(("tag", "likely_causes"), [(None, 0), ("Sidebar", 0), ("Sidebars", 1)])
def test_only_an_unseen_tag_leads_to_similar_ones(serve, tag, likely_causes):
    probe = serve({"logs": [READY]}).probe()
    assert device_on(probe).log("absent", tag=tag) == []
    assert len([line for cause in probe.evidence.likely_causes for line in cause(probe)]) == likely_causes


@pytest.mark.parametrize("record", [{"tag": "adbd"}, {"message": "service requested 'ready'"}])
def test_only_adbds_account_of_a_command_is_left_out(serve, record):
    assert len(serve({"logs": [READY | record]}).device().log("ready")) == 1
