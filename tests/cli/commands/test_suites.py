from support.runs import ADBGATE


def test_every_bundled_suite_is_listed(project):
    names = [line.split()[0] for line in project.run(*ADBGATE, "suites").lines]
    assert names == ["sidebar", "selftest", "appfunctions", "aohp", "aohp-security"]
