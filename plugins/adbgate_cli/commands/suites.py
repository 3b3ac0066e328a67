"""`adbgate suites`"""

from adbgate._util.console import say
from adbgate.run.bundled import BUNDLED
from adbgate_cli.arguments import RefusingParser


def run(args: list[str]) -> int:
    description = "Lists the bundled suites. Run one with `adbgate verify NAME`."
    RefusingParser(prog="adbgate suites", description=description).parse_args(args)
    width = max(map(len, BUNDLED))
    say(*(f"{name:<{width}}  {suite.description}" for name, suite in BUNDLED.items()))
    return 0
