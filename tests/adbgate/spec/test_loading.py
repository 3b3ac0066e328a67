import json
import tomllib
from pathlib import Path

import jsonschema
import pytest

from adbgate._util.refusal import Refused
from adbgate.spec.loading import load_spec, load_waivers
from adbgate.spec.reader import json_schema
from support.runs import CHECKOUT

SERVICE = '[[service]]\nname = "sidebar"\n'
WAIVER = '[[waiver]]\nreason = "b/1"\nexpires = 2027-03-01\n'


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text):
        Path("v.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Path("v.toml")

    return write


def test_checks_keep_the_order_of_the_file_and_get_distinct_names(spec):
    text = f'{SERVICE}[[command]]\nrun = """\n[[service]]\n"""\n# [[command]]\n{SERVICE}'
    names = [check.name for check in load_spec(spec(text)).checks]
    assert names == ["service sidebar", "command `[[service]]`", "service sidebar #2"]


def test_a_bom_and_crlf_change_nothing(spec):
    text = f'name = "x"\n{SERVICE}[[command]]\nrun = """a\nb"""\n'
    plain = load_spec(spec(text))
    assert load_spec(spec("\ufeff" + text.replace("\n", "\r\n"))) == plain


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "\n" + SERVICE + 'descripter = "x"',
            "v.toml:2: [[service]] #1: descripter: unknown key; did you mean 'descriptor'?",
        ),
        ("[[servise]]", "v.toml:1: servise: unknown key; did you mean 'service'?"),
        ('[service]\nname = "x"', "double brackets: [[service]]"),
        ("service = [1]", "[[service]] #1: should be a table"),
        ("[[service]]\nname = 1", "name: should be text, in quotes"),
        ('[[service]]\nname = "a b"', "is not a service name"),
        (SERVICE + 'absent = "true"', "absent: should be true or false"),
        (SERVICE + 'absent = true\ndescriptor = "x"', "'absent = true' cannot go with 'descriptor'"),
        (SERVICE + "within = nan", "within: should be a finite number"),
        (SERVICE + 'only_if = { property = "a" }', "only_if, as a [[property]]: needs exactly one of"),
        ((SERVICE + 'title = "t"\n') * 2, "v.toml:4: [[service]] #2: another check is already called 't'"),
        ('[[property]]\nname = "a"', "needs exactly one of 'equals', 'matches' and 'absent = true'"),
        ('[[property]]\nname = "a"\nequals = ""', "write 'absent = true'"),
        ('[[property]]\nname = "a"\nmatches = "("', "matches: is not a regular expression"),
        ('[[property]]\nname = "a"\nmatches = "x|"', "matches any text, so it asserts nothing"),
        ('[[command]]\nrun = " "', "is not a command"),
        ('[[waiver]]\nprocess = "a"\nreason = "r"', "expires: is required"),
        ('[[waiver]]\nprocess = "a"\nreason = " "\nexpires = 2027-03-01', "reason: ' ' is not one line"),
        (WAIVER, "needs exactly one of 'process', 'denial', 'check' and 'known_failure'"),
        (WAIVER + 'process = "system_server"', "system_server cannot be waived"),
        (WAIVER + 'check = "system_server"', "system_server cannot be waived"),
        (WAIVER + 'process = "com.a com.b"', "is not a process's name, or a glob"),
        *(
            (WAIVER + f'process = "{glob}"', "start the glob with a part of the name")
            for glob in ("*", "*.vendor", "?om.*", "[a-z]*", ".*", "/*")
        ),
        ("format_version = 2\n[[later]]", "has format_version 2, and this adbgate reads up to 1"),
        ("name = ", "is not valid TOML"),
        (b"\n\xff", "v.toml:2: is not UTF-8"),
        (SERVICE.encode("utf-16-le"), "as UTF-16 does; save the file as UTF-8"),
        ('kinds = ["waiver.py"]', "already has a use for 'waiver'"),
        pytest.param("".join(f"k{n} = 1\n" for n in range(200)), "and many more", id="keys"),
        pytest.param("#" * 2**20 + "\n", "larger than the limit of 1 MiB", id="large"),
        pytest.param(SERVICE * 5001, "more than the limit of 5000 checks", id="many"),
    ],
)
def test_a_bad_spec_is_refused_with_its_place(spec, text, words):
    with pytest.raises(Refused) as refusal:
        load_spec(spec(text))
    assert words in str(refusal.value)


def test_a_file_of_waivers_may_hold_no_check(spec):
    with pytest.raises(Refused, match="holds checks"):
        load_waivers(spec(SERVICE))


def test_the_published_schema_is_current_and_tells_good_from_bad():
    """To renew it: adbgate lint --schema > docs/schemas/spec.schema.json"""
    schema = json.loads((CHECKOUT / "docs/schemas/spec.schema.json").read_text())
    assert schema == json.loads(json_schema())
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(tomllib.loads(SERVICE))
    assert not validator.is_valid(tomllib.loads(SERVICE + "descripter = 1"))


OWN_KIND = """
from adbgate import Kind
class Mine(Kind):
    {body}
    def subject(self): return "mine"
    def check(self, device): pass
"""


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("key", ["timeout", "name", "absent", "acts", "given", "naming", "json", "schema"])
def test_a_users_kind_wins_over_a_bundled_one_and_may_have_any_key(spec, key):
    Path("layer.py").write_text(OWN_KIND.format(body=f"{key}: int"))
    (check,) = load_spec(spec(f'kinds = ["layer.py"]\n[[layer]]\n{key} = 0')).checks
    assert (check.name, getattr(check.kind, key), check.acts, check.longest_wait) == ("mine", 0, True, 0)


def test_a_users_kind_may_say_that_it_only_looks_and_keeps_its_place(spec):
    Path("my-kind.py").write_text(OWN_KIND.format(body="acts = False"))
    checks = load_spec(spec(f'kinds = ["my-kind.py"]\n{SERVICE}[[my-kind]]')).checks
    assert [(check.name, check.is_read_only) for check in checks] == [
        ("service sidebar", True),
        ("mine", True),
    ]
