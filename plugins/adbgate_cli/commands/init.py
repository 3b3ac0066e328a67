"""`adbgate init`"""

import re
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate_cli.drafting.command import STDOUT, look_and_write, parser_for
from adbgate_cli.drafting.draft import draft
from adbgate_cli.drafting.snapshot import read_snapshot
from adbgate_cli.drafting.tables import Subject, presence_table

_NAMED = {"service": "NAME", "package": "NAME", "process": "NAME", "property": "NAME", "file": "PATH"}
_DEFAULT = "verify"


def run(args: list[str]) -> int:
    parser = parser_for("init", "Drafts a spec from a device, and never overwrites a file.")
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        default=f"{_DEFAULT}.toml",
        help="default %(default)s; - for stdout",
    )
    for kind, metavar in _NAMED.items():
        text = f"check this {kind}; may be repeated"
        parser.add_argument(f"--{kind}", dest=f"named_{kind}", action="append", metavar=metavar, help=text)
    parser.add_argument("--snapshot", metavar="FILE", help="check what is new since `adbgate snapshot FILE`")
    given = parser.parse_args(args)
    named = [Subject(kind, name) for kind in _NAMED for name in getattr(given, f"named_{kind}") or ()]
    if not named and given.snapshot is None:
        raise Refused(
            f"nothing to draft from: give {', '.join(f'--{kind}' for kind in _NAMED)} or --snapshot"
        )
    for subject in named:
        if refusal := presence_table(subject).refusal():
            raise Refused(f"--{subject.kind}: {refusal}")
    before = None if given.snapshot is None else read_snapshot(Path(given.snapshot))
    name = _spec_name(given.file)
    return look_and_write("adbgate init ...", given, lambda device: draft(device, name, named, before))


def _spec_name(file: str) -> str:
    words = [] if file == STDOUT else re.findall("[A-Za-z0-9]+", Path(file).stem)
    return "-".join(words) or _DEFAULT
