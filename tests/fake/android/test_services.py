import pytest

HAL = "android.hardware.light.ILights/default"
GUARDED = {
    "audit": "denials",
    "services": {HAL: "android.hardware.light.ILights", "vold": "android.os.IVold", "quiet": "IQuiet"},
    "uncallable_services": {HAL: "hal_light_default"},
    "hidden_services": ["vold"],
    "unlisted_services": ["quiet"],
}


def test_the_service_list_counts_and_numbers_its_rows(connect_to_fake):
    client = connect_to_fake()
    header, *rows = client.out("service list").splitlines()
    assert header == f"Found {len(rows)} services:"
    assert (rows[0], rows[11]) == ("0\tDockObserver: []", "11\tsidebar: [android.os.ISidebar]")
    assert (
        client.out("service check sidebar; service check x")
        == "Service sidebar: found\nService x: not found\n"
    )


@pytest.mark.parametrize(
    ("command", "denied"),
    [
        ("service list", ["call", "find"]),
        (f"service check {HAL}", []),
        ("service check vold", ["find"]),
        ("dumpsys -l", ["find"]),
        (f"service call {HAL} 1598968902 2>&1; true", ["call"]),
        ("service call manager 6 i32 15", []),
        ("service call manager 16", []),
    ],
)
def test_what_each_question_is_denied(connect_to_fake, command, denied):
    client = connect_to_fake(GUARDED)
    client.out(command)
    log = client.out("logcat -b events -d")
    assert [permission for permission in ("call", "find") if f"{{ {permission} }}" in log] == denied


def test_what_each_list_shows(connect_to_fake):
    client = connect_to_fake(GUARDED)
    by_service, by_dumpsys = client.out("service list"), client.out("dumpsys -l").split()
    assert [row in by_service for row in (f"\t{HAL}: []", "\tvold: []", "quiet")] == [True, True, False]
    assert [name in by_dumpsys for name in (HAL, "vold", "quiet")] == [True, False, False]


def test_only_a_client_starts_a_lazy_service(connect_to_fake):
    client = connect_to_fake({"lazy_services": {"gsi": "IGsi"}})
    assert client.out("service check gsi; service check gsi").count("not found") == 2
    client.out("service call manager 1 s16 gsi")
    assert client.out("service check gsi") == "Service gsi: found\n"
