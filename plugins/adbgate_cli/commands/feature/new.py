"""`adbgate feature new`"""

import os
import re
import shlex
import sys
from contextlib import suppress

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.tomltext import to_toml
from adbgate._util.writing import replace_files
from adbgate_cli.arguments import RefusingParser
from adbgate_cli.tree.active import ANCHORS, root_here
from adbgate_cli.tree.layout import Feature, inside, name_of_branch
from adbgate_cli.tree.recipe_draft import USUAL_LUNCH
from adbgate_cli.tree.unlisted import note_start

_AGENTS = """# {name}

Say here what the feature does, and what must stay as it is.

Edit only the repositories in `features/{name}/repos.tsv`, each on the branch `{branch}`.
The work is done when these end in `RESULT PASS`, with `ANDROID_SERIAL` naming the device:

    adbgate feature build && adbgate feature deploy && adbgate feature verify
"""
_BUILD = f"""# Once you have made your change, `adbgate feature build --draft --write` adds what it needs.
lunch = "{USUAL_LUNCH}"
targets = ["services"]

[[artifact]]
path = "out/target/product/vsoc_x86_64/system/framework/services.jar"
device_path = "/system/framework/services.jar"
"""
_VERIFY = """
# Add what the device must show once the feature works. For example:
# [[service]]
# name = "sidebar"
"""


def run(args: list[str]) -> int:
    parser = RefusingParser(
        prog="adbgate feature new",
        description="Makes features/NAME/ with AGENTS.md, repos.tsv, build.toml and verify.toml. "
        "It overwrites nothing, and changes no repository.",
    )
    parser.add_argument(
        "name", metavar="NAME", nargs="?", help="the feature, and the branch of its repositories"
    )
    parser.add_argument("--feature", metavar="NAME", help="the same as NAME")
    parser.add_argument(
        "--repo",
        metavar="PATH",
        action="append",
        help="a repository's path from the root; may be repeated (default: frameworks/base)",
    )
    given = parser.parse_args(args)
    names = {given.name, given.feature} - {None}
    if len(names) != 1:
        parser.error("give one NAME")
    (branch,) = names
    feature = Feature(root_here(), name_of_branch(branch))
    name = feature.name
    if ".." in branch or branch == "HEAD" or re.search(r"/[./]|(\.lock)(/|$)|[./]$", branch):
        raise Refused(f"{branch!r} cannot be the name of a git branch")
    paths = list(dict.fromkeys(map(os.path.normpath, given.repo or ["frameworks/base"])))
    for path in paths:
        if not path.isprintable() or path.lstrip().startswith("#") or not inside(feature.root, path):
            raise Refused(f"--repo={path!r}: should be a relative path that stays inside the tree")
    rows = "".join(f"{path}\t{name}\tWhat changes here\n" for path in paths)
    files = {
        "AGENTS.md": _AGENTS.format(name=name, branch=branch),
        "repos.tsv": "# Path, feature and description, between tabs.\n" + rows,
        "build.toml": _BUILD,
        "verify.toml": to_toml({"name": name}) + _VERIFY,
    }
    _create(feature, files)
    try:
        note_start(feature, {}, anew=True)
    except Refused as error:
        say(f"adbgate: warning: the tree as it is now could not be noted: {error}", to=sys.stderr)
    start = shlex.join(["repo", "start", branch, *paths])
    if not set(paths) & set(ANCHORS) and (feature.root / "CURRENT_FEATURE").exists():
        start += f" && echo {name} >CURRENT_FEATURE"
    say(*(f"Wrote features/{name}/{file}" for file in files))
    say(f"Fill them in, then run this from the root: {start}")
    return 0


def _create(feature: Feature, files: dict[str, str]) -> None:
    if os.path.lexists(feature.folder):
        raise Refused(f"{feature.folder}: already exists; nothing was changed")
    try:
        feature.folder.mkdir(parents=True)
        try:
            replace_files(feature.folder, files)
        except OSError:
            with suppress(OSError):
                feature.folder.rmdir()
            raise
    except OSError as error:
        raise Refused(f"{feature.folder}: cannot be made: {error.strerror}") from None
