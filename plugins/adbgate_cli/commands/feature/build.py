"""`adbgate feature build`"""

import sys

from adbgate._util.console import say, write
from adbgate_cli.arguments import RefusingParser
from adbgate_cli.commands.feature import add_feature_option
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.building import BuildFailed, build_feature
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.recipe_draft import draft_recipe, write_draft


def run(args: list[str]) -> int:
    parser = RefusingParser(
        prog="adbgate feature build",
        description="Runs envsetup, lunch and `m` as the active feature's build.toml says, "
        "and records what was built from which sources.",
        epilog="Exit status: 0 built; 1 the build failed; 2 refused, and nothing was run; 130 Ctrl-C.",
    )
    parser.add_argument("--full", action="store_true", help="run plain `m`, and also demand system.img")
    parser.add_argument(
        "--draft", action="store_true", help="build nothing, and print a build.toml for the changed files"
    )
    parser.add_argument("--write", action="store_true", help="with --draft, update build.toml in place")
    add_feature_option(parser)
    given = parser.parse_args(args)
    if given.write and not given.draft:
        parser.error("--write needs --draft")
    feature = feature_here(given.feature)
    if given.draft:
        return _draft(feature, in_place=given.write)
    try:
        build = build_feature(feature, given.full)
    except BuildFailed as failure:
        say(f"BUILD FAILED: {failure}")
        return failure.status
    say(*(f"Built {path} (sha256 {digest[:12]})" for path, digest in build.artifacts.items()))
    if build.unproven:
        say(f"Warning: this build cannot be verified: {build.unproven}")
    say("BUILD OK")
    return 0


def _draft(feature: Feature, *, in_place: bool) -> int:
    """Print or write the draft, and return the exit status."""
    draft = draft_recipe(feature)
    if not in_place:
        write(sys.stdout, draft.text)
    elif draft.added:
        write_draft(feature, draft)
        say(*(f"Added {name}" for name in draft.added), f"Wrote features/{feature.name}/build.toml")
    else:
        say(f"Nothing to add to features/{feature.name}/build.toml")
    say(*(f"adbgate: {remark}" for remark in draft.remarks), to=sys.stderr)
    return 0
