import gzip

import pytest

from adbgate.android.kernel_config import LARGEST, parse_config
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


@pytest.mark.parametrize("text", [b"", b"CONFIG_A=y\nwhat\n", b"#" * (LARGEST + 1)], ids=len)
def test_an_empty_strange_or_huge_file_is_garbled(text):
    with pytest.raises(Garbled):
        parse_config(Answer(gzip.compress(text)))
