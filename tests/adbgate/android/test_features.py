import pytest

from adbgate.android.features import parse_features
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


def test_the_list_is_read():
    listing = b"feature:reqGlEsVersion=0x30002\nfeature:a.b\nfeature:c.d=4198400\nfeature:odd name \n"
    assert parse_features(Answer(listing)) == {"a.b": 0, "c.d": 4198400, "odd name ": 0}


@pytest.mark.parametrize("listing", [b"", b"feature:reqGlEsVersion=0x0\n", b"feature:a\nfeature:b"])
def test_an_empty_or_cut_list_proves_nothing(listing):
    with pytest.raises(Garbled):
        parse_features(Answer(listing))
