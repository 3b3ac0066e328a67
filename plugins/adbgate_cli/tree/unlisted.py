"""Looks for changes in the tree's projects that repos.tsv does not list. The hook imports this."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from adbgate._util.refusal import Refused
from adbgate._util.text import shorten, some_of
from adbgate_cli.tree import git
from adbgate_cli.tree.changed_files import changed_since, content_now
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.own_changes import Upstream, changes_of_the_feature
from adbgate_cli.tree.records import Build, Content, Sources, Start
from adbgate_cli.tree.sources import PROJECT_LIST, projects_of, states_of


class Unlisted(NamedTuple):
    """What one look at the unlisted projects found."""

    sources: Sources
    """The state of a project that is not checked out is ""."""
    objection: str
    """Names the projects that the work has changed, with the rows to add. Empty if there is none."""
    notes: list[str]
    """Of the changes that block nothing."""


def note_start(feature: Feature, listed: Sources, *, anew: bool) -> Content:
    """Record the tree as it is when the work begins, and return it. An earlier start stands unless `anew`."""
    start = Start.load(feature)
    if start is None or anew:
        start = _save_start(feature, listed | _states(feature.root, listed, start), start)
    return start.content


def look_at_unlisted(
    feature: Feature, listed: Sources, *, may_begin: bool = False, session_start: Content | None = None
) -> Unlisted:
    """Read every unlisted project, or raise Refused. With `may_begin`, work that has no start begins now.

    What has changed since `session_start` counts, even if another session has begun the work anew.
    """
    start = Start.load(feature)
    now = _states(feature.root, listed, start)
    if start is None and may_begin:
        start = _save_start(feature, listed | now, None)
    worked_in = {
        project: state
        for project, state in now.items()
        if "+" in state or git.commits_made_in(feature.root / project)
    }
    began = start.content if start else session_start or Content({}, {})
    if session_start:
        began = _put_back(began, session_start, worked_in.keys() & session_start.sources.keys())
    began = _with_syncs(feature, began, now)
    paths = _changed_by_the_work(feature, began, now)
    to_be_built = _to_be_built(feature, paths)
    changed = _holders(to_be_built, listed, now)
    if start and (start.content, start.named) != (began, changed):
        with suppress(OSError):  # This look is right without it.
            Start(sources=began.sources, edits=began.edits, named=changed).save(feature)
    touched = _holders(paths, listed, now)
    untouched = {project: state for project, state in worked_in.items() if project not in touched}
    notes = [
        f"not in repos.tsv, and {what}: {some_of(projects, 10)}"
        for what, projects in (
            (
                "edited before the work began",
                _holders(changes_of_the_feature(feature, untouched), listed, now),
            ),
            ("changed only in files of not_built", [path for path in touched if path not in changed]),
        )
        if projects
    ]
    objection = _objection(feature, changed, to_be_built) if changed else ""
    if objection and not began.sources:
        objection += ". If it is older than this work, run `adbgate feature build`, which notes it as such"
    return Unlisted(now, objection, notes)


def changed_since_the_build(feature: Feature, build: Build, now: Sources) -> str:
    """Return an unlisted project that is not as it was built, also by a sync or an undone edit, or ""."""
    built = Content(build.unlisted, build.edits)
    # A record from before version 3 knows no such project.
    for project in sorted(build.unlisted.keys() | now.keys()) if build.unlisted else ():
        if project not in now or project not in build.unlisted:
            return project
        if now[project] != build.unlisted[project]:
            paths = changed_since(feature.root, built, {project: now[project]})
            if project in _holders(paths, build.sources, now):
                return project
    return ""


def _states(root: Path, listed: Sources, start: Start | None) -> Sources:
    """Return the state of each project of repo's list that is not among the `listed`."""
    # To take a row out of repos.tsv hides nothing, also in a tree that repo did not make.
    once_known = [path for path in (start.sources if start else ()) if git.is_repository(root / path)]
    known = projects_of(root).union(map(os.path.normpath, once_known))
    paths = sorted(known.difference(map(os.path.normpath, listed)))
    try:
        states = states_of(root, [path for path in paths if git.is_repository(root / path)])
    except Refused as error:
        raise Refused(f"{error}; it is in {PROJECT_LIST}, so mend it, or `repo sync` it") from None
    return dict.fromkeys(paths, "") | states


def _save_start(feature: Feature, now: Sources, earlier: Start | None) -> Start:
    """Save the present as the start, but for the projects whose change has been named. Or raise Refused."""
    content, named = content_now(feature.root, now), earlier.named if earlier else []
    sources, edits = _put_back(content, earlier.content, named) if earlier else content
    start = Start(sources=sources, edits=edits, named=named)
    try:
        start.save(feature)
    except OSError as error:
        raise Refused(f"{Start.path(feature)}: cannot be written: {error.strerror}") from None
    return start


def _put_back(content: Content, earlier: Content, projects: Collection[str]) -> Content:
    """Return the content, with these projects as they were earlier."""
    below = tuple(f"{path}/" for path in projects)
    sources = {path: state for path, state in content.sources.items() if path not in projects}
    sources |= {path: state for path, state in earlier.sources.items() if path in projects}
    edits = {path: held for path, held in content.edits.items() if not path.startswith(below)}
    edits |= {path: held for path, held in earlier.edits.items() if path.startswith(below)}
    return Content(sources, edits)


def _with_syncs(feature: Feature, start: Content, now: Sources) -> Content:
    """Return the start, moved on in each project that had no edit and has only followed upstream."""
    synced = {}
    for project, state in now.items():
        before = start.sources.get(project, "")
        if state in ("", before) or "+" in state + before:
            continue
        upstream = Upstream(feature, project)
        if state == upstream.shared and not (
            upstream.is_rewound_from(before) or upstream.files_pushed_since(before)
        ):
            synced[project] = state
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
        upstream = Upstream(feature, project)
        if upstream.shared and not upstream.is_rewound_from(before.partition("+")[0]):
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


def _holders(paths: Iterable[str], listed: Collection[str], unlisted: Collection[str]) -> list[str]:
    """Return the unlisted projects that hold these paths. Of nested projects, the inner one does."""
    known = {*map(os.path.normpath, listed), *unlisted}
    holders = {
        next(str(folder) for folder in (path, *path.parents) if str(folder) in known)
        for path in map(PurePosixPath, paths)
    }
    return sorted(holders.intersection(unlisted))


def _objection(feature: Feature, projects: list[str], paths: list[str]) -> str:
    first = shorten(projects[0])
    # Without --head, repo starts the branch at the manifest's revision, and leaves a commit behind.
    return (
        f"{some_of(projects)} changed, which features/{feature.name}/repos.tsv does not list. Undo the change"
        f" to {some_of(paths)}, or run `repo start {feature.name} {first} --head` and add the row"
        f" `{first}<tab>{feature.name}<tab>What changes here`; a change that is meant for no device goes into"
        " not_built in build.toml"
    )
