import pytest

from adbgate.android.apexes import Apex, parse_apexes
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


def listing(*copies):
    entry = '<apex-info moduleName="a" modulePath="/p" versionCode="{}" isFactory="{}" isActive="{}"/>'
    return f"<apex-info-list>{''.join(entry.format(*copy) for copy in copies)}</apex-info-list>".encode()


@pytest.mark.parametrize("order", [1, -1])
def test_the_active_copy_counts_wherever_it_stands(order):
    copies = [(9, "false", "false"), (2, "true", "true")][::order]
    assert parse_apexes(Answer(listing(*copies))) == {"a": Apex("a", True, 2, True, "/p")}


@pytest.mark.parametrize(
    "text",
    [b"", listing(), listing((1, "true", "true"))[:-3], listing(("x", "true", "true")), listing((1, "", ""))],
)
def test_an_empty_cut_or_strange_list_is_garbled(text):
    with pytest.raises(Garbled):
        parse_apexes(Answer(text))
