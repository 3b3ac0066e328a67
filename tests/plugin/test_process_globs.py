import pytest

from adbgate_fake import LogRecord

SPEC = """
    [[service]]
    name = "sidebar"
    [[stability]]
    [[waiver]]
    process = "{}"
    reason = "b/1"
    expires = 2099-01-01
"""


def crash(process, pid=801):
    return LogRecord(
        pid=pid, message=f"FATAL EXCEPTION: main\nProcess: {process}, PID: {pid}\njava.lang.Error"
    )


def anr(process):
    return LogRecord(
        buffer="events", tag="am_anr", priority="I", message=f"[0,803,{process},0,Input timed out]"
    )


def without_dump(name):
    message = f"Fatal signal 6 (SIGABRT), code -1 (SI_QUEUE) in tid 804 (main), pid 804 ({name})"
    return LogRecord(pid=804, priority="F", tag="libc", message=message)


def test_a_glob_covers_the_crashes_and_hangs_of_a_family(project):
    project.device.log(crash("com.vendor.a"), crash("com.vendor.b:sync", 802), anr("com.vendor.c"))
    project.write({"v.toml": SPEC.format("com.vendor.*")})
    project.verify("v.toml").ends("PASS")
    (waiver,) = project.evidence()["waivers"]
    assert {text[:12] for text in waiver["covered"]} == {"com.vendor.a", "com.vendor.b", "com.vendor.c"}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("glob", "record", "said"),
    [
        ("s*", anr("system"), "system: ANR"),
        ("com.vendor.*", without_dump("com.vendor.abcd"), "that may be the end of a longer name"),
    ],
)
def test_what_a_glob_fits_and_does_not_cover(project, glob, record, said):
    project.device.log(record)
    project.write({"v.toml": SPEC.format(glob)})
    assert said in project.verify("v.toml").ends("FAIL").stdout
