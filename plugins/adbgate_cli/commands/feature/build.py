"""`adbgate feature build`"""

import argparse

from adbgate._util.console import say
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.building import BuildFailed, build_feature


def run(args: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="adbgate feature build",
        description="Runs envsetup, lunch and `m` as the active feature's build.toml says, "
        "and records what was built from which sources.",
        epilog="Exit status: 0 built; 1 the build failed; 2 refused, and nothing was run; 130 Ctrl-C.",
        allow_abbrev=False,
    )
    parser.add_argument("--full", action="store_true", help="run plain `m`, and also demand system.img")
    full = parser.parse_args(args).full
    try:
        build = build_feature(feature_here(), full)
    except BuildFailed as failure:
        say(f"BUILD FAILED: {failure}")
        return failure.status
    say(*(f"Built {path} (sha256 {digest[:12]})" for path, digest in build.artifacts.items()), "BUILD OK")
    return 0
