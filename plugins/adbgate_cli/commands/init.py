"""`adbgate init`"""

import re
from pathlib import Path
from typing import Any

from adbgate._util.refusal import Refused
from adbgate_cli.drafting.describing import FORMS, Subject, bare_table
from adbgate_cli.drafting.draft import draft
from adbgate_cli.drafting.snapshot import read_snapshot
from adbgate_cli.drafting.to_file import STDOUT, parser_for, write_from_device

_DEFAULT = "verify"


def run(args: list[str]) -> int:
    parser = parser_for(
        "init", "Drafts a spec from a device: of what is new since a snapshot, or of what you name."
    )
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        default=f"{_DEFAULT}.toml",
        help="a new file (default %(default)s), or - for stdout",
    )
    parser.add_argument("--snapshot", metavar="FILE", help="check what is new since `adbgate snapshot FILE`")
    things = parser.add_argument_group("things to check; each option may be repeated")
    for kind, form in FORMS.items():
        how: dict[str, Any] = {"metavar": form.name} if form.name else {"const": ""}
        action = "append" if form.name else "append_const"
        things.add_argument(
            _option(kind), dest=f"named_{kind}", action=action, help=f"draft its [[{kind}]] table", **how
        )
    given = parser.parse_args(args)
    named = [Subject(kind, name) for kind in FORMS for name in getattr(given, f"named_{kind}") or ()]
    if not named and given.snapshot is None:
        raise Refused("nothing to draft from: give --snapshot=FILE, or name things, as in --service=NAME")
    for subject in named:
        refusal = bare_table(subject).refusal()
        if refusal:
            raise Refused(f"{_option(subject.kind)}: {refusal}; give {FORMS[subject.kind].name}")
    before = None if given.snapshot is None else read_snapshot(Path(given.snapshot))
    name = _spec_name(given.file)
    return write_from_device("adbgate init ...", given, lambda device: draft(device, name, named, before))


def _option(kind: str) -> str:
    return "--" + kind.replace("_", "-")


def _spec_name(file: str) -> str:
    words = [] if file == STDOUT else re.findall("[A-Za-z0-9]+", Path(file).stem)
    return "-".join(words) or _DEFAULT
