"""`adbgate profiles`"""

from adbgate._util.console import say
from adbgate_cli.arguments import RefusingParser
from adbgate_fake import bundled_profiles


def run(args: list[str]) -> int:
    description = "Lists the bundled fake devices. Try one with `adbgate verify --fake-device=NAME`."
    RefusingParser(prog="adbgate profiles", description=description).parse_args(args)
    profiles = bundled_profiles()
    width = max(map(len, profiles))
    say(*(f"{name:<{width}}  {text}" for name, text in profiles.items()))
    return 0
