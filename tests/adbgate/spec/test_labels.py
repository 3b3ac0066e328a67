import json
import tomllib

import jsonschema
import pytest

from adbgate._util.refusal import Refused
from adbgate.spec.loading import load_spec
from adbgate.spec.reader import json_schema

SERVICE = '[[service]]\nname = "sidebar"\n'


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "v.toml").write_text(text)
        return load_spec(tmp_path / "v.toml")

    return loaded


def test_an_id_changes_no_other_checks_key(load):
    spec = load(f'{SERVICE}id = "up"\nabsent = true\n{SERVICE}')
    assert [check.key for check in spec.checks] == ["up", "service sidebar #2"]


def test_the_id_of_a_ui_table_stays_its_view(load):
    text = '[[ui]]\nid = "a:id/b"\ncheck_id = "panel"\ntags = ["smoke"]\n[[ui]]\nid = "a:id/c"\n'
    assert [(c.kind.id, c.key) for c in load(text).checks] == [("a:id/b", "panel"), ("a:id/c", "ui a:id/c")]
    jsonschema.validate(tomllib.loads(text + SERVICE + 'id = "up"'), json.loads(json_schema()))


def test_an_own_kind_keeps_keys_called_id_and_tags(load, tmp_path):
    (tmp_path / "own.py").write_text(
        "from adbgate import Kind\nclass Own(Kind):\n    id: int\n    tags: str\n"
        "    def subject(self): return 'own'\n    def check(self, device): ...\n"
    )
    (check,) = load('kinds = ["own.py"]\n[[own]]\nid = 7\ntags = "x"\ncheck_tags = ["smoke"]\n').checks
    assert (check.kind.id, check.kind.tags, check.key, check.tags) == (7, "x", "own", {"smoke"})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('id = "a b"', "id: 'a b' is not an id"),
        ('tags = "smoke"', "tags: should be a valid list"),
        ('tags = ["a,b"]', "tags #1: 'a,b' is not a tag"),
        ('tag = ["smoke"]', "did you mean 'tags'"),
        ('id = "stability"\n[[stability]]', "'stability' already names the check at"),
    ],
)
def test_a_bad_label_is_refused_with_its_line(load, keys, words):
    with pytest.raises(Refused) as refusal:
        load(SERVICE + keys)
    assert "v.toml:1: [[service]] #1: " in str(refusal.value)
    assert words in str(refusal.value)


def test_tags_choose_checks_with_the_tables_that_they_need(load):
    spec = load(
        """
        [[do]]
        root = true
        [[do]]
        reboot = true
        tags = ["slow"]
        [[command]]
        run = "open"
        [[log]]
        matches = "ready"
        since = "step"
        tags = ["smoke", "logs"]
        [[stability]]
        """
    )
    root, command, log = spec.tagged(["smoke", "other"]).checks
    assert (root.name, command.name) == ("root", "command `open`")
    assert (log.after, command.watchers) == (root, [log])
    assert spec.tagged(["slow"]).checks == ()
