"""What the commands share in reading their arguments."""

import argparse
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from adbgate._util.refusal import Refused
from adbgate.lab import options
from adbgate.run import bundled
from adbgate.version import __version__


class RefusingParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refused(message)


def add_run_options(
    parser: argparse.ArgumentParser, wanted: Callable[[str], bool], helps: Mapping[str, str] | None = None
) -> None:
    """Some of `adbgate verify`'s options. To `options.validate`, the rest read as not given."""

    def add(flag: str, **settings: Any) -> None:
        if wanted(flag):
            settings["help"] = (helps or {}).get(flag, settings["help"])
            parser.add_argument(flag, **settings)
        else:
            parser.set_defaults(**{settings["dest"]: False if settings["action"] == "store_true" else None})

    options.declare(add)


def verify_parser() -> argparse.ArgumentParser:
    parser = RefusingParser(
        prog="adbgate verify",
        usage="%(prog)s [SUITE ...] [OPTIONS] [PYTEST OPTIONS]",
        description="Runs a suite of checks on the device that --serial names, and ends in one verdict. "
        f"SUITE is a spec in TOML, a test file, a folder, or a bundled name (default {bundled.DEFAULT}).",
        epilog="Exit status: 0 for RESULT PASS, 1 for FAIL or INCOMPLETE, 2 when the run is refused.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"adbgate {__version__}")
    options.declare(parser.add_argument)
    return parser


def report_dir_only(args: list[str]) -> argparse.Namespace:
    """Finds --report-dir among arguments that may be refused."""
    lenient = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    options.declare(lambda flag, dest, **_: lenient.add_argument(flag, dest=dest, action="append", nargs="?"))
    return lenient.parse_known_args(args)[0]


def likely_typos(words: list[str]) -> list[str]:
    """A line of advice for each word that is nearly one of `adbgate verify`'s options."""
    from adbgate._util.nearest import nearest

    flags: list[str] = []
    options.declare(lambda flag, **_: flags.append(flag))
    given = [word.partition("=")[0] for word in words if word.startswith("--")]
    return [f"for {flag}, did you mean {close}?" for flag in given for close in nearest(flag, flags, most=1)]
