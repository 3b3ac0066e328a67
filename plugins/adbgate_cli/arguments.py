"""What the commands share in reading their arguments."""

import argparse
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate.lab import option_flags
from adbgate.run import bundled
from adbgate.version import __version__


class RefusingParser(argparse.ArgumentParser):
    """The parser of every command. It takes no abbreviated option, and raises Refused for a mistake."""

    def __init__(self, *, allow_abbrev: bool = False, **settings: Any) -> None:
        super().__init__(allow_abbrev=allow_abbrev, **settings)

    def error(self, message: str) -> NoReturn:
        advice = f"; see `{self.prog} --help`" if self.description else ""
        raise Refused(visible(message) + advice)


def not_empty(text: str) -> str:
    """Reject an empty argument, such as an unset shell variable leaves. For argparse's `type=`."""
    if not text.strip():
        raise argparse.ArgumentTypeError("is empty")
    return text


def add_run_options(
    parser: argparse.ArgumentParser, wanted: Callable[[str], bool], helps: Mapping[str, str] | None = None
) -> None:
    """Add the wanted ones of `adbgate verify`'s options, with other help texts if given."""

    def add(flag: str, **settings: Any) -> None:
        if wanted(flag):
            settings["help"] = (helps or {}).get(flag, settings["help"])
            parser.add_argument(flag, **settings)

    option_flags.declare(add)


def verify_parser() -> argparse.ArgumentParser:
    """Return the parser of `adbgate verify`."""
    parser = RefusingParser(
        prog="adbgate verify",
        usage="%(prog)s [SUITE ...] [OPTIONS] [PYTEST OPTIONS]",
        description="Runs a suite of checks on the device that --serial names, and ends in one verdict. "
        "SUITE is a spec in TOML, a test file, a folder, or a bundled name "
        f"(default: {bundled.DEFAULT_IN_WORDS}).",
        epilog="Exit status: 0 for RESULT PASS, 1 for FAIL or INCOMPLETE, 2 when the run is refused. "
        "With --partial, 0 also when the part that ran passed.",
    )
    parser.add_argument("--version", action="version", version=f"adbgate {__version__}")
    option_flags.declare(parser.add_argument)
    return parser


def parse_leniently(args: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Find the options of a run, and the other words, among arguments that the real parser may refuse."""
    lenient = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    option_flags.declare(
        lambda flag, dest, **_: lenient.add_argument(flag, dest=dest, action="append", nargs="?")
    )
    lenient.add_argument("--feature", nargs="?", const="")
    return lenient.parse_known_args(args)


def likely_typos(words: list[str]) -> list[str]:
    """Return a line of advice for each word that is nearly one of `adbgate verify`'s options."""
    from adbgate._util.nearest import nearest

    flags = option_flags.ALL
    given = [word.partition("=")[0] for word in words if word.startswith("--")]
    return [f"for {flag}, did you mean {close}?" for flag in given for close in nearest(flag, flags, most=1)]
