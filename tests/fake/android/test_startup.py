import pytest

APPS = {"com.example.late": {}, "com.example.ui": {"direct_boot": True, "calls_system_server": True}}
SLOW = {"startup_seconds": 30, "unlock_seconds": 10, "apps": APPS}


def look(fake):
    fake.timeline.catch_up()
    up = {"SurfaceFlinger", "package", "settings"} & fake.services.keys()
    return len(up), len(APPS.keys() & fake.processes.keys()), fake.startup.user_state


@pytest.mark.parametrize(("start", "completed"), [("reboot", None), ("restart_system_server", "1")])
def test_services_the_user_and_apps_come_up_in_phases(serve, clock, start, completed):
    fake = serve(SLOW).fake
    getattr(fake, start)()
    assert fake.properties.get("sys.boot_completed") == completed
    seen = []
    for _ in range(5):
        seen.append(look(fake))
        clock.sleep(10.1)
    assert seen == [
        (1, 0, "BOOTING"),
        (2, 0, "BOOTING"),
        (3, 1, "BOOTING"),
        (3, 1, "RUNNING_LOCKED"),
        (3, 2, "RUNNING_UNLOCKED"),
    ]


def test_a_second_start_takes_the_place_of_the_first(serve, clock):
    fake = serve(SLOW).fake
    for _ in range(2):
        fake.reboot()
        clock.sleep(25)
    assert look(fake) == (3, 1, "BOOTING")
    clock.sleep(20)
    assert look(fake) == (3, 2, "RUNNING_UNLOCKED")


def test_a_pin_is_needed_again_after_a_reboot_and_not_after_a_restart(serve):
    fake = serve({"pin": "typed"}).fake
    fake.restart_system_server()
    assert fake.startup.is_unlocked
    fake.reboot()
    assert not fake.startup.is_unlocked


def test_only_an_app_that_calls_system_server_crashes_with_it(serve):
    bench = serve({"apps": APPS})
    bench.fake.restart_system_server()
    (crash,) = bench.device().crashes()
    assert (crash.process, crash.cause[:19]) == ("com.example.ui", "DeadSystemException")


@pytest.mark.parametrize(("user", "said"), [(0, "RUNNING_UNLOCKED\n"), (7, "User is not started: 7\n")])
def test_am_tells_a_users_state(connect_to_fake, user, said):
    assert connect_to_fake().out(f"am get-started-user-state {user}") == said
