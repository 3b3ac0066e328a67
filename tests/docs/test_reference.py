"""The manual names what the product has, and nothing that it lacks."""

import argparse
import io
import json
import os
import re
import shlex
from contextlib import redirect_stdout, suppress
from functools import cache

import pytest

from adbgate.spec.reader import json_schema
from adbgate_cli import main
from adbgate_fake import Profile
from docs import generated
from docs.generated import COMMANDS, GROUPS
from docs.pages import PAGES, anchors, commands, links, spans, text_of
from docs.test_pages import NOT_RUN
from support.runs import CHECKOUT


def dispatch(words: list[str]) -> int:
    return main.dispatch("", main.COMMANDS, words)


def code_of(page: str) -> str:
    return "\n".join([*spans(page), *commands(page)])


def options_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text)) - {"--help", "--version"}


@cache
def options_of(command: str) -> set[str]:
    """Those that its help defines, and not those that it only mentions."""
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        dispatch([*command.split(), "--help"])
    assert printed.getvalue().startswith(f"usage: adbgate {command}")
    return options_in(" ".join(re.findall(r"^  (--\S+)", printed.getvalue(), re.MULTILINE)))


@pytest.mark.parametrize("name", generated.PAGES)
def test_the_generated_parts_are_current(name):
    assert text_of(f"docs/reference/{name}.md") == generated.renewed(name), "run `make docs`"


def test_commands_within_a_line_exist_and_have_those_options():
    wrong = []
    for span in {span for page in PAGES for span in spans(page) if re.match("adbgate [a-z]", span)}:
        command = next((name for name in COMMANDS if f"{span} ".startswith(f"adbgate {name} ")), None)
        if options_in(span) - options_of(command) if command else span.removeprefix("adbgate ") not in GROUPS:
            wrong.append(span)
    assert wrong == []


class Parsed(BaseException):
    """Ends a command as soon as it has read its arguments."""


@pytest.mark.parametrize("command", [command for command in NOT_RUN if command.startswith("adbgate ")])
def test_a_command_that_is_not_run_is_at_least_parsed(command, monkeypatch):
    words = shlex.split(command)[1:]
    # These start a child before they parse, so they are run instead.
    assert "verify" not in words[:2]
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser, args):
        raise Parsed(parse(parser, args))

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(Parsed):
        dispatch(words)


@pytest.mark.parametrize("format_", ["spec", "profile"])
def test_each_key_is_documented(format_):
    schema = json.loads(json_schema()) if format_ == "spec" else Profile.model_json_schema()
    keys = {key for table in (schema, *schema["$defs"].values()) for key in table.get("properties", ())}
    assert keys - set(re.findall(r"\w+", "\n".join(map(code_of, PAGES)))) == set()


def target_of(page: str, link: str) -> tuple[str, str]:
    path, _, anchor = link.partition("#")
    return os.path.normpath(os.path.join(os.path.dirname(page), path)) if path else page, anchor


@pytest.mark.parametrize("page", [page for page in PAGES if links(page)])
def test_relative_links_lead_to_a_file_and_a_heading(page):
    for link in links(page):
        if "://" not in link:
            path, anchor = target_of(page, link)
            assert not path.startswith(("..", "/")), link
            assert (CHECKOUT / path).exists(), link
            assert not anchor or anchor in anchors(path), link


def test_every_page_can_be_reached_from_the_readme():
    reached = ["README.md"]
    for page in reached:
        reached += {target_of(page, link)[0] for link in links(page)} & set(PAGES) - set(reached)
    assert set(PAGES) - set(reached) == set()
