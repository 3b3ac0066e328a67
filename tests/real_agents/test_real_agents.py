"""The hooks, with the real Codex and Claude Code. Only `make agents` runs these."""

import json
import os

import pytest

from real_agents.scripted_model import STOP, scripted_model
from support.mini_tree import DAEMON, SOURCE, make_tree
from support.runs import ADBGATE, open_project

EDIT = f"echo '// edited' >>{SOURCE}"
STEPS = "adbgate feature build && adbgate feature deploy && adbgate feature verify"
COMMIT = "git -C frameworks/base -c user.name=a -c user.email=a@example.invalid commit -am Done"
both = pytest.mark.parametrize("agent", ["codex", "claude"])


@pytest.fixture
def session(tmp_path):
    """Runs one headless session. Gives the run and the model's requests; the last holds all the rest."""
    root, home = make_tree(tmp_path / "tree"), tmp_path / "home"
    (home / ".codex").mkdir(parents=True)

    def run(agent, *script, hooks=True, network=True):
        assert project.run(*ADBGATE, "agent", "install", agent).status == 0
        with scripted_model(script) as (address, requests):
            (home / ".codex/config.toml").write_text(
                'model = "scripted"\nmodel_provider = "scripted"\nsandbox_mode = "workspace-write"\n'
                f"sandbox_workspace_write.network_access = {json.dumps(network)}\n"
                f'projects."{root}".trust_level = "trusted"\n'
                f'model_providers.scripted = {{ name = "scripted", base_url = "{address}" }}\n'
            )
            env = {
                "HOME": str(home),
                "CODEX_HOME": str(home / ".codex"),
                "CLAUDE_CONFIG_DIR": str(home / ".claude"),
                "PATH": f"{os.environ['ADBGATE_AGENTS']}/node_modules/.bin{os.pathsep}/usr/bin:/bin",
                "ANTHROPIC_BASE_URL": address,
                "ANTHROPIC_API_KEY": "none",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "ADBGATE_LOCK_DIR": str(root / "locks"),
            }
            if agent == "codex":
                # Nobody is there to trust the hooks, which this test has just installed.
                words = ["exec", *["--dangerously-bypass-hook-trust"] * hooks, "Go"]
            else:
                words = [
                    "-p",
                    "Go",
                    "--allowedTools=Bash",
                    f"--settings={json.dumps({'disableAllHooks': not hooks})}",
                ]
            done = project.run(*ADBGATE, "agent", "run", agent, *words, env=env, cwd="system")
        assert requests, str(done)
        assert project.run(*ADBGATE, "agent", "status").lines[-1] == done.stderr.splitlines()[-1], str(done)
        return done, requests

    with open_project(root) as project:
        yield run


@both
def test_a_blocked_agent_goes_on_to_a_pass(session, agent):
    done, requests = session(agent, "adb kill-server", EDIT, STOP, STEPS)
    for words in (
        "The feature is dev-sidebar",
        "cuts off every device",
        "no real device has passed",
        "RESULT PASS",
    ):
        assert words in requests[-1], str(done)
    assert (done.status, done.stderr.splitlines()[-1]) == (0, "AGENT VERIFIED")


@both
def test_a_commit_after_the_pass_needs_no_further_step(session, agent):
    done, requests = session(agent, EDIT, STEPS, COMMIT)
    assert ("1 file changed" in requests[-1], len(requests)) == (True, 4), str(done)
    assert (done.status, done.stderr.splitlines()[-1]) == (0, "AGENT VERIFIED")


@both
@pytest.mark.parametrize(
    ("late", "told"),
    [
        ("printf '[[service]]\\nname = \"fan\"' >>features/dev-sidebar/verify.toml", "suite has changed"),
        (f"echo '#error unfinished' >>{DAEMON}", "hardware/panel changed"),
    ],
)
def test_an_edit_after_the_pass_ends_unverified(session, agent, late, told):
    done, requests = session(agent, EDIT, STEPS, COMMIT, late)
    assert ("RESULT PASS" in requests[-1], told in requests[-1]) == (True, True), str(done)
    assert (done.status, done.stderr.splitlines()[-1]) == (1, "AGENT UNVERIFIED")


@both
def test_an_agent_that_will_not_verify_ends_unverified(session, agent):
    done, requests = session(agent, EDIT)
    assert (done.status, done.stderr.splitlines()[-1], len(requests)) == (1, "AGENT UNVERIFIED", 5)


@both
def test_hooks_that_are_off_end_unverified(session, agent):
    done, _ = session(agent, "true", hooks=False)
    assert (done.status, "hooks never fired" in done.stderr) == (1, True)


def test_codex_is_told_what_its_sandbox_forbids(session):
    _, requests = session("codex", "adbgate verify", network=False)
    assert ("a sandbox forbids the sockets" in requests[-1], "Traceback" in requests[-1]) == (True, False)


def test_a_build_in_the_background_uses_up_no_block(session):
    wait = "until [ -e go ]; do sleep 0.1; done; adbgate feature build&"
    after = "touch go; sleep 5; adbgate feature deploy && adbgate feature verify"
    done, requests = session("claude", EDIT, wait, *[STOP] * 5, after)
    assert (done.status, "A build is still running" in requests[-1]) == (0, True), str(done)
