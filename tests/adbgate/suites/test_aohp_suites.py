import re
from datetime import UTC, datetime, timedelta

import pytest

from adbgate.run.bundled import BUNDLED
from adbgate.spec.loading import load_spec
from adbgate_fake import bundled_profiles
from support.runs import CHECKOUT, open_project
from support.specs_on_fakes import lines_of

AOHP, SECURITY = BUNDLED["aohp"].path, BUNDLED["aohp-security"].path
SERVICES = ["virtual_display", "container", "agent_view", "file_bridge", "event_stream", "ad", "vault"]
SERVICES += ["taint", "sensitivity_registry", "security_bridge", "security_cmd"]
BROKEN = {
    **{f"no-{name.replace('_', '-')}-service": f"service aohp_{name}" for name in SERVICES},
    "app-not-privileged": "package org.aohp.agentdriver",
    "app-lacks-permission": "package org.aohp.agentdriver",
    "daemon-restarting": "init service aohp-containerd",
    "daemon-in-wrong-domain": "process aohp-containerd",
    "no-socket": "file /dev/socket/aohp_container",
    "policy-off": "property ro.aohp.virtual_display_policy",
    "no-apk": "file /system/priv-app/AOHPAgentDriver/AOHPAgentDriver.apk",
    "no-permissions-file": "file /system/etc/permissions/privapp-permissions-aohp.xml",
    "no-daemon-binary": "file /system/bin/aohp-containerd",
    "no-init-file": "file /system/etc/init/aohp-containerd.rc",
    "no-cgroup-file": "file /system/etc/aohp/cgroup.conf",
    "no-rootfs": "file /system/etc/aohp/rootfs-templates/alpine.tar.gz",
}
INSECURE = {
    "ordinary-denied": "aohp ordinary action",
    "no-consent": "aohp sensitive action",
    "consent-preapproved": "aohp sensitive action",
    "write-allowed": "aohp unsupported access",
    "event-leaks": "aohp event redaction",
    "taint-lost": "aohp event redaction",
}
TODAY = {
    "aohp sensitive text": ("SKIP", "unobserved"),
    "aohp ordinary action": ("PASS", "partial"),
    "aohp sensitive action": ("PASS", "partial"),
    "aohp unsupported access": ("SKIP", "stub"),
    "aohp event redaction": ("PASS", "implemented"),
}


def not_passed(fake):
    return [(line.subject, line.status) for line in lines_of(AOHP, f"aohp/{fake}") if line.status != "PASS"]


def cases(fake):
    return {line.subject: (line.status, line.label) for line in lines_of(SECURITY, f"aohp-security/{fake}")}


def test_each_check_has_a_broken_fake_and_each_fake_is_tested():
    assert set(BROKEN.values()) == {check.name for check in load_spec(AOHP).checks}
    assert {name for name in bundled_profiles() if name.startswith("aohp")} == {
        *(f"aohp/{name}" for name in ["healthy", "socket-hidden", *BROKEN]),
        *(f"aohp-security/{name}" for name in ["healthy", "no-service", *INSECURE]),
    }


def test_the_healthy_image_passes_though_it_is_permissive():
    assert not_passed("healthy") == []


def test_a_hidden_socket_is_skipped():
    assert not_passed("socket-hidden") == [("file /dev/socket/aohp_container", "SKIP")]


@pytest.mark.exhaustive
@pytest.mark.parametrize("fake", BROKEN)
def test_a_broken_image_fails_its_own_check_only(fake):
    assert not_passed(fake) == [(BROKEN[fake], "FAIL")]


def test_each_security_case_is_labelled():
    assert cases("healthy") == TODAY


@pytest.mark.parametrize("fake", INSECURE)
def test_an_insecure_image_fails_its_own_case_only(fake):
    assert cases(fake) == TODAY | {INSECURE[fake]: ("FAIL", "")}


def test_a_missing_service_fails_every_case():
    assert cases("no-service") == dict.fromkeys(TODAY, ("FAIL", ""))


def test_security_is_incomplete_until_a_waiver_names_the_skips(tmp_path):
    example = (CHECKOUT / "examples/aohp/waivers.toml").read_text()
    soon = datetime.now(UTC).date() + timedelta(days=2)
    run = ["aohp-security", "--fake-device=aohp-security/healthy"]
    with open_project(tmp_path, None) as project:
        project.write({"waivers.toml": re.sub("expires = .*", f"expires = {soon}", example)})
        project.verify(*run).ends("INCOMPLETE")
        project.verify(*run, "--waivers=waivers.toml").ends("PASS").shows(
            "SKIP  aohp unsupported access is denied by a stub, not by a policy: file read and write"
            f" [stub] (waived until {soon})"
        )
