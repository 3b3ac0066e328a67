"""A waiver names a check by its subject, so two checks must not come to share one."""

import pytest

from adbgate.spec.registry import bundled_kind


@pytest.mark.parametrize(
    ("kind", "table", "subject"),
    [
        ("app_function", {}, "app functions"),
        ("app_function", {"package": "a.b", "function": "f"}, "app function a.b f"),
        ("binder_call", {"service": "a", "code": 1}, "binder call a 1"),
        ("binder_call", {"service": "a", "code": 1, "args": [{"i32": 2}]}, "binder call a 1 (2)"),
        ("instrumentation", {"component": "a.b/R", "args": {"class": "C"}}, "instrumentation a.b C"),
        ("package", {"name": "a.b", "user": 10}, "package a.b (user 10)"),
        ("setting", {"namespace": "global", "name": "a", "equals": "1"}, "setting global a"),
        (
            "setting",
            {"namespace": "secure", "name": "a", "equals": "1", "user": 0},
            "setting secure a of user 0",
        ),
        ("stability", {}, "stability"),
        ("stability", {"sources": ["anr"]}, "stability (anr)"),
        ("ui", {"id": "a", "text": "b"}, 'ui a "b"'),
    ],
)
def test_a_subject_tells_which_check_it_is(kind, table, subject):
    assert bundled_kind(kind).model_validate(table).subject() == subject
