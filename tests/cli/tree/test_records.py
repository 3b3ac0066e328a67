from dataclasses import replace

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Deployment, Reference, Tried

REFERENCE = Reference(build_id="1", verified=True, sources={}, edits={}, on_device={}, landed={"a": {}})


@pytest.mark.parametrize(
    ("record", "name", "value"),
    [
        (Deployment(build_id="1", finished_at="", devices={"a": {"boot_id": "b"}}), "devices", {"a": None}),
        (REFERENCE, "landed", {"a": {"/system/a": 1}}),
        (Tried(paths=["a"]), "paths", [1]),
    ],
)
def test_a_wrong_type_inside_a_field_is_damage(tmp_path, record, name, value):
    feature = Feature(tmp_path, "dev-sidebar")
    record.save(feature)
    assert record.load(feature) == record
    replace(record, **{name: value}).save(feature)
    with pytest.raises(Refused, match=rf"is damaged \({name} has the wrong type\)"):
        record.load(feature)
