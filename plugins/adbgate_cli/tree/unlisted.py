"""Looks for changes in the tree's projects that repos.tsv does not list. The hook imports this."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from adbgate._util.refusal import Refused
from adbgate._util.text import shorten, some_of
from adbgate._util.tomlfile import read_text
from adbgate_cli.tree import git
from adbgate_cli.tree.changed_files import changed_since, content_now
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.own_changes import changes_of_the_feature, upstream_of
from adbgate_cli.tree.records import Build, Content, Sources, Start
from adbgate_cli.tree.sources import states_of

PROJECT_LIST = ".repo/project.list"


class Unlisted(NamedTuple):
    """What one look at the unlisted projects found."""

    sources: Sources
    """The state of a project that is not checked out is ""."""
    objection: str
    """Names the projects that the work has changed, with the rows to add. Empty if there is none."""
    notes: list[str]
    """Of the changes that block nothing."""


def note_start(feature: Feature, listed: Sources, *, anew: bool) -> None:
    """Record the tree as it is when the work begins, unless that is recorded and not to be done `anew`."""
    earlier = Start.load(feature)
    if earlier and not anew:
        return
    _save_start(feature, listed | _states(feature.root, listed, earlier), earlier)


def look_at_unlisted(feature: Feature, listed: Sources, *, may_begin: bool = False) -> Unlisted:
    """Read every unlisted project, or raise Refused. With `may_begin`, work that has no start begins now."""
    start = Start.load(feature)
    now = _states(feature.root, listed, start)
    if start is None and may_begin:
        start = _save_start(feature, listed | now, None)
    began = _with_syncs(feature, start.content if start else Content({}, {}), now)
    paths = _changed_by_the_work(feature, began, now)
    changed = _projects_of(_to_be_built(feature, paths), listed, now)
    if start and (start.sources, start.named) != (began.sources, changed):
        replace(start, sources=began.sources, named=changed).save(feature)
    touched = _projects_of(paths, listed, now)
    earlier = [path for path, state in now.items() if "+" in state and path not in touched]
    notes = [
        f"not in repos.tsv, and {what}: {some_of(projects, 10)}"
        for what, projects in (
            ("edited before the work began", earlier),
            ("changed only in files of not_built", [path for path in touched if path not in changed]),
        )
        if projects
    ]
    return Unlisted(now, _objection(feature, changed) if changed else "", notes)


def changed_since_the_build(feature: Feature, build: Build, now: Sources) -> str:
    """Return an unlisted project that is not as it was built, also by a sync or an undone edit, or ""."""
    built = Content(build.unlisted, build.edits)
    # A record from before version 3 knows no such project.
    for project in sorted(build.unlisted.keys() | now.keys()) if build.unlisted else ():
        if project not in now or project not in build.unlisted:
            return project
        if now[project] != build.unlisted[project]:
            paths = changed_since(feature.root, built, {project: now[project]})
            if project in _projects_of(paths, build.sources, now):
                return project
    return ""


def _states(root: Path, listed: Sources, start: Start | None) -> Sources:
    """Return the state of each project of repo's list that is not among the `listed`."""
    file = root / PROJECT_LIST
    lines = read_text(file).split("\n") if os.path.lexists(file) else []
    # To take a row out of repos.tsv hides nothing, also in a tree that repo did not make.
    lines += [path for path in (start.sources if start else ()) if git.is_repository(root / path)]
    # A project at the root would hold all the others, and out/.
    known = {".", *map(os.path.normpath, listed)}
    paths = sorted({os.path.normpath(line.strip()) for line in lines} - known)
    try:
        states = states_of(root, [path for path in paths if git.is_repository(root / path)])
    except Refused as error:
        raise Refused(f"{error}; it is in {PROJECT_LIST}, so mend it, or `repo sync` it") from None
    return dict.fromkeys(paths, "") | states


def _save_start(feature: Feature, now: Sources, earlier: Start | None) -> Start:
    sources, edits = content_now(feature.root, now)
    named = earlier.named if earlier else []
    if earlier and named:
        below = tuple(f"{path}/" for path in named)
        sources = {path: state for path, state in sources.items() if path not in named}
        sources |= {path: state for path, state in earlier.sources.items() if path in named}
        edits = {path: held for path, held in edits.items() if not path.startswith(below)}
        edits |= {path: held for path, held in earlier.edits.items() if path.startswith(below)}
    start = Start(sources=sources, edits=edits, named=named)
    start.save(feature)
    return start


def _with_syncs(feature: Feature, start: Content, now: Sources) -> Content:
    """Return the start, moved on in each project that had no edit and now is just what upstream has."""
    synced = {
        project: state
        for project, state in now.items()
        if state and state != start.sources.get(project) and "+" not in start.sources.get(project, "")
        if state == upstream_of(feature, project)
    }
    return Content(start.sources | synced, start.edits)


def _changed_by_the_work(feature: Feature, start: Content, now: Sources) -> list[str]:
    """Return the files that differ from the start, less those that only a sync has changed."""
    paths = []
    for project, state in now.items():
        before, alone = start.sources.get(project, ""), {project: state}
        if state == before:
            continue
        if not before:
            paths += changes_of_the_feature(feature, alone)
            continue
        since = changed_since(feature.root, start, alone)
        if state and upstream_of(feature, project):
            # The project itself is named when its old files are not known.
            own = {*changes_of_the_feature(feature, alone), *start.edits, project}
            since = [path for path in since if path in own]
        paths += since
    return paths


def _to_be_built(feature: Feature, paths: list[str]) -> list[str]:
    """Return the paths that build.toml does not list in `not_built`."""
    if not paths:
        return []
    from adbgate_cli.tree.recipe import load_recipe  # It loads pydantic.

    try:
        return load_recipe(feature, full=True).to_be_built(paths)
    except Refused:
        return paths


def _projects_of(paths: Iterable[str], listed: Collection[str], unlisted: Collection[str]) -> list[str]:
    """Return the unlisted projects that hold these paths. Of nested projects, the inner one does."""
    known = {*map(os.path.normpath, listed), *unlisted}
    holders = {
        next(str(folder) for folder in (path, *path.parents) if str(folder) in known)
        for path in map(PurePosixPath, paths)
    }
    return sorted(holders.intersection(unlisted))


def _objection(feature: Feature, projects: list[str]) -> str:
    first = shorten(projects[0])
    return (
        f"{some_of(projects)} changed, which features/{feature.name}/repos.tsv does not list. Undo that, or"
        f" run `repo start {feature.name} {first}` and add the row `{first}<tab>{feature.name}<tab>What"
        " changes here`; a change that is meant for no device goes into not_built in build.toml"
    )
