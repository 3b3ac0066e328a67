"""`adbgate feature`"""

import argparse

COMMANDS = {
    "new": "lay out a feature's folder",
    "repos": "check that the feature's repositories are on its branch",
    "build": "build it, and record what was built from what",
    "deploy": "put the build on a device",
    "verify": "run its spec, and prove that the device runs this build",
    "lessons": "list what failed before, and what changed until it passed",
}


def add_feature_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--feature", metavar="NAME", help="this feature, in place of the active one")
