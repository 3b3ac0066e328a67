"""Tags, which name a part of a suite."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product

from adbgate._util.refusal import Refused
from adbgate._util.text import quote, visible

TAG = r"\w[\w.:/-]{0,99}"
TAG_IN_WORDS = "a tag: one word of letters, digits and _ . : / -"
_NAMED = 10


def parse_tags(lists: Iterable[str]) -> list[str]:
    """Return the sorted tags in the values of --tags, which add up. Raise Refused for a bad one."""
    tags = sorted({tag.strip() for listed in lists for tag in listed.split(",")})
    for tag in tags:
        if not re.fullmatch(TAG, tag, re.ASCII):
            raise Refused(visible(f"--tags: {quote(tag)} is not {TAG_IN_WORDS}"))
    return tags


def refuse_unknown(wanted: Iterable[str], known: Mapping[str, str], files: Iterable[str]) -> None:
    """Raise Refused unless some check has each wanted tag.

    `known` gives, for each tag, the file and line of a check that has it.
    """
    for tag in sorted(set(wanted) - known.keys()):
        from adbgate._util.nearest import nearest

        close = nearest(tag, list(known), most=1)
        listed = ", ".join(f"{quote(name)} ({known[name]})" for name in close or sorted(known)[:_NAMED])
        hint = f"did you mean {listed}?" if close else f"its tags: {listed}" if known else "it has no tags"
        raise Refused(visible(f"--tags: no check of {', '.join(files)} has the tag {quote(tag)}; {hint}"))


def refuse_other_spellings(wanted: Collection[str], tags: Iterable[str], place: str) -> None:
    """Raise Refused if a check that is left out has a wanted tag, but for its case or a typo."""
    for tag, meant in product(sorted(tags), sorted(wanted)):
        if tag != meant and _are_spelt_alike(folded(tag), folded(meant)):
            raise Refused(
                visible(
                    f"{place}: --tags leaves this out, since it has the tag {quote(tag)} and not "
                    f"{quote(meant)}: spell them alike, or rename one if they are meant to differ"
                )
            )


def _are_spelt_alike(one: str, other: str) -> bool:
    """Return whether two letters of a word changed places, or one inside it was dropped or added.

    Another letter, a digit, or a letter at an end makes a new tag: boot and root, p0 and p1, log and logd.
    """
    short, long = sorted((one, other), key=len)
    typos = {long}
    for at in range(len(long) - 1) if len(long) > 4 else ():
        if long[at : at + 2].isalpha():
            typos.add(long[:at] + long[at + 1] + long[at] + long[at + 2 :])
            if long[at - 1 : at].isalpha() or long[at] == long[at + 1]:
                typos.add(long[:at] + long[at + 1 :])
    return short in typos


def folded(tag: str) -> str:
    """Return the tag without its case, and with one sign for `-` and `_`."""
    return tag.casefold().replace("_", "-")


def with_tags(suite: str, tags: Sequence[str]) -> str:
    """Return what a page calls a suite of which only these tags ran."""
    return f"{suite} (tags {','.join(tags)})" if tags else suite
