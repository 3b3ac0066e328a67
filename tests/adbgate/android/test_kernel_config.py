import gzip

import pytest

from adbgate.android.kernel_config import parse_config
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


@pytest.mark.parametrize("text", [b"", b"CONFIG_A=y\nwhat\n", b"CONFIG_A=y\n" + b"#" * 2**22], ids=len)
def test_an_empty_or_strange_file_or_one_of_comments_is_garbled(text):
    with pytest.raises(Garbled):
        parse_config(Answer(gzip.compress(text)))
