"""`adbgate feature lessons`"""

from adbgate._util.console import say
from adbgate_cli.arguments import RefusingParser
from adbgate_cli.commands.feature import add_feature_option
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.lessons import PREFACE, lessons_file, read_lessons


def run(args: list[str]) -> int:
    parser = RefusingParser(
        prog="adbgate feature lessons",
        description="Lists the causes of builds and verifications that failed and later passed, "
        "each with the files that changed in between.",
    )
    add_feature_option(parser)
    feature = feature_here(parser.parse_args(args).feature)
    lessons = read_lessons(feature)
    if lessons:
        say(*(f"lesson: {lesson}" for lesson in lessons))
        say(PREFACE, f"Edit or delete them in {lessons_file(feature)}")
    else:
        say(f"{feature.name} has no lessons. One is kept when a step fails and later passes.")
    return 0
