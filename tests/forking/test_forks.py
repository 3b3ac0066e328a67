"""A forked run must look like a new interpreter's, from inside and from outside."""

import signal

import pytest

from forking import Fork
from support.runs import BARE_PYTEST, Project, finish

SHELL = ("sh", "-c", 'exec "$@"', "sh")
ENDINGS = {
    "status": ("pytest.exit('', 7)", 7),
    "signal": ("os.kill(os.getpid(), signal.SIGTERM)", -signal.SIGTERM),
    "interrupt": ("os.kill(os.getpid(), signal.SIGINT)", 2),
    "pass": ("pass", 0),
}

LOOKS_AROUND = """
    import atexit, os, signal, sys, tempfile, threading, pytest
    def say(*words): print("SEEN", *words, flush=True)
    def test_a(request):
        plugins = request.config.pluginmanager
        say({{name: [one.plugin_name for one in hook.get_hookimpls() if not one.plugin_name.isdigit()]
             for name, hook in vars(plugins.hook).items()}})
        say(sys.argv, sys.orig_argv, sys.path, sys.flags, os.getcwd(), sorted(os.environ.items()))
        say(tempfile.gettempdir(), os.getsid(0) == os.getpid(), os.listdir("/dev/fd"))
        say([signal.getsignal(number) for number in signal.Signals], signal.set_wakeup_fd(-1))
        say(threading.active_count())
        say([(s.encoding, s.errors, s.line_buffering, s.seekable()) for s in (sys.stdin, sys.stdout)])
        threading.Thread(target=lambda: (threading.main_thread().join(), say("thread"))).start()
        atexit.register(print, "SEEN atexit")
        {}
"""


@pytest.mark.parametrize(("code", "status"), ENDINGS.values(), ids=ENDINGS)
def test_a_fork_starts_and_ends_as_a_new_interpreter_does(project: Project, code: str, status: int) -> None:
    project.write({"test_a.py": LOOKS_AROUND.format(code), "temp/empty": ""})
    seen = []
    for project.cold in (False, True):
        process = project.start(*BARE_PYTEST, "-qs", env={"TMPDIR": str(project.path / "temp")})
        assert isinstance(process, Fork) != project.cold
        run = finish(process)
        assert run.status == status, run
        seen.append([line for line in run.lines if "SEEN" in line])
    assert seen[0] == seen[1]
    assert len(seen[0]) == (6 if status < 0 else 8)


def test_a_fork_has_the_same_fixtures(project: Project) -> None:
    listed = []
    for project.cold in (False, True):
        listed.append(project.run(*BARE_PYTEST, "--fixtures").lines[:-1])
    assert listed[0] == listed[1]
    assert any(line.startswith("tmp_path ") for line in listed[0])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_stand_in_ends_its_fork(project: Project, number: int) -> None:
    project.write({"test_a.py": "import time\ndef test_a(): print('waits', flush=True); time.sleep(600)"})
    process = project.start(*SHELL, *BARE_PYTEST, "-qs")
    assert process.stdout.readline() == "waits\n"
    process.send_signal(number)
    assert finish(process).status == -number


@pytest.mark.parametrize(("variable", "is_forked"), [("A", True), ("TZ", False)])
def test_the_stand_in_passes_on_what_a_shell_set_up(project: Project, variable: str, is_forked: bool) -> None:
    test = f"""
        import os, resource, sys, pytest
        def test_a():
            assert (input(), os.environ["{variable}"], os.listdir()) == ("typed", "b", [])
            assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] == 99
            assert ("adbutils" in sys.modules) == {is_forked}
            pytest.exit("", 7)
    """
    project.write({"test_a.py": test})
    line = f"mkdir sub; cd sub; ulimit -n 99; echo typed | {variable}=b pytest -s ../test_a.py"
    run = project.run("sh", "-c", line, env={"PATH": project.search_path})
    assert run.status == 7, run


def test_the_workers_of_a_fork_are_forks(project: Project) -> None:
    project.write({"test_a.py": "import sys\ndef test_a(): assert 'adbutils' in sys.modules"})
    run = project.run(*BARE_PYTEST, "-pxdist", "-n1", "-Werror::pytest.PytestWarning")
    assert run.status == 0, run


@pytest.mark.parametrize("name", ["PYTHONOPTIMIZE", "PYTHONPATH", "LC_ALL", "TZ"])
def test_a_variable_that_python_reads_as_it_starts_means_a_cold_start(project: Project, name: str) -> None:
    assert not isinstance(project.start(*BARE_PYTEST, "--version", env={name: "1"}), Fork)
