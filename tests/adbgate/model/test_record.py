import json
from dataclasses import replace

import pytest

from adbgate._util.stored import Unusable
from adbgate.model.record import Attachment
from adbgate.reports.evidence import load_evidence
from support.records import as_evidence, passing

LOG = Attachment(path="attachments/a/log.txt", sha256="0" * 64, size=3, kind="log", title="the log")


def test_a_file_that_several_checks_name_is_listed_once():
    record = passing()
    bugreport = replace(LOG, path="attachments/a/bugreport.zip", kind="bugreport")
    record.checks[0].attachments = record.checks[1].attachments = [LOG]
    record.devices[0].attachments = [bugreport]
    assert list(load_evidence(as_evidence(record)).all_attachments()) == [LOG, bugreport]


@pytest.mark.parametrize(
    "path",
    ["log.txt", "/attachments/a", "attachments", "attachments/../a", "attachments/a b", "attachments/a\n"],
)
def test_a_stored_path_outside_the_attachments_is_refused(path):
    record = passing()
    record.checks[0].attachments = [LOG]
    with pytest.raises(Unusable, match="not a plain path under attachments/"):
        load_evidence(as_evidence(record).replace(json.dumps(LOG.path), json.dumps(path)))
