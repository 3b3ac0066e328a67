import pytest

from adbgate._util.refusal import Refused
from adbgate.run.overlooked import overlooked
from adbgate.run.suite import gather
from support.runs import CHECKOUT

SERVICE = '[[service]]\nname = "a"\n'


def members(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    files = gather([folder])
    return [*files.checks.values(), *(place for place, _ in overlooked(files, {}))]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.toml", 'service = [{ name = "a" }]'),
        ("a.toml", '"service" = [\n  # first\n  { name = "a" },\n]'),
        ("a.toml", '[[ "service" ]]\nname = "a"'),
        ("a.toml", "\ufeff" + SERVICE.replace("\n", "\r\n")),
        ("a.toml", "# old\r" + SERVICE.replace("\n", "\r")),
        ("A.TOML", SERVICE),
        ("a.toml.txt", SERVICE),
        ("a.toml", ""),
        ("a.toml", 'name = "a"\n# [[service]]'),
        ("Verify-waivers.toml", '[[waiver]]\nprocess = "a"\nreason = "b"\nexpires = 2027-01-01'),
        ("test_a.PY", "def test_a(): pass"),
    ],
)
def test_a_member_is_found_however_it_was_saved(tmp_path, name, content):
    assert members(tmp_path, name, content) == [name]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (SERVICE.encode("utf-16"), "UTF-8"),
        (SERVICE.encode("utf-16-be"), "UTF-8"),
        ('service = [{ name = "é" }]'.encode("cp1252"), "UTF-8"),
        ("[[services]]\nname = sidebar", 'is not valid TOML: .* found "sidebar"'),
        ('[[service]\nname = "a"', "is not valid TOML"),
        ('[[service]]\nname =\xa0"a"', "found a no-break space"),
        ("[[service]]\nname = \u201ca\u201d", "found a left double quotation mark"),
        (f"```toml\n{SERVICE}```", 'found "```toml"'),
        pytest.param("#" * 2**20 + "\n" + SERVICE, "larger than the limit", id="large"),
        ('[[services]]\nname = "a"', "did you mean 'service'"),
        ('[[Service]]\nname = "a"', "did you mean 'service'"),
        ('[[init-service]]\nname = "a"', "did you mean 'init_service'"),
        ('[[commands]]\nrun = "a"\nexit_code = 1', "did you mean 'command'"),
        ('description = "a"\n[[mounts]]\npath = "/a"', "did you mean 'mount'"),
        ('android = 14\n[[services]]\nname = "a"', "did you mean 'service'"),
        ('[[logs]]\nmatches = "a"', "did you mean 'log'"),
        ('propertys = [{ name = "a", equals = "b" }]', "did you mean 'property'"),
        ("[[denial]]", "did you mean 'denials'"),
        ('[service]\nname = "a"', "double brackets"),
        ('kinds = ["gone.py"]\n[[gone]]', "is not a Python file"),
        ("[[mine]]\nlevel = 1", "mine: unknown key"),
    ],
)
def test_what_was_meant_as_a_spec_is_refused_and_not_dropped(tmp_path, content, words):
    (tmp_path / "mine.py").write_text("")
    with pytest.raises(Refused, match=words):
        members(tmp_path, "a.toml", content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pyproject.toml", '[project]\nname = "a"\n[[tool.mypy.overrides]]\nmodule = "b"'),
        ("build.toml", 'lunch = "a"\n[[artifact]]\npath = "b"'),
        ("Cargo.toml", '[package]\nname = "a"\n[[bin]]\nname = "b"'),
        ("ruff.toml", ""),
        ("fly.toml", "[[services]]\ninternal_port = 80"),
        ("waivers.toml", '[[waiver]]\nprocess = "a"\nreason = "b"\nexpires = 2027-01-01'),
        ("fake.toml", '[[commands]]\nrun = "a"\n[[commands]]\nrun = "b"\nstdout = "c"'),
        ("fake.toml", 'selinux = "permissive"\nlayers = ["a"]\n[services]\nsidebar = false'),
        ("fake.toml", 'description = "the healthy device"'),
        ("fake.toml", 'android = 14\n[[mounts]]\npath = "/proc"\ntype = "proc"'),
        ("fake.toml", 'over = "stock-phone"\n[[commands]]\nrun = "a"'),
        ("notes.toml", 'text = """\n[[service]]\n"""'),
        ("template.toml", "{% if a %}"),
    ],
)
def test_other_toml_is_left_alone(tmp_path, name, content):
    assert members(tmp_path, name, content) == []


def test_no_profile_is_taken_for_a_spec(tmp_path):
    for profile in (CHECKOUT / "fixtures/adbgate_fake/profiles").rglob("*.toml"):
        text = profile.read_text().replace("extends =", "# extends =").replace("expect =", "# expect =")
        assert members(tmp_path, "a.toml", text) == [], profile


def test_what_a_test_reads_is_data_though_it_resembles_a_spec(tmp_path):
    (tmp_path / "test_a.py").write_text('WANTED = "wanted.toml"')
    assert members(tmp_path, "wanted.toml", '[[packages]]\nname = "a"') == ["test_a.py"]
