"""What an agent works on, at one moment: the tree's repositories, the feature's folder and its suite."""

from dataclasses import dataclass, fields, replace
from typing import Self

from adbgate._util.stored import is_a
from adbgate_cli.tree.changed_files import content_now, repositories_changed
from adbgate_cli.tree.layout import FEATURES, Feature
from adbgate_cli.tree.own_files import hashes_of, own_files, suite_labels
from adbgate_cli.tree.records import Content, Edits, Sources
from adbgate_cli.tree.unlisted import note_start


@dataclass(frozen=True)
class Work:
    """A moment that a later one is held against, to tell whether the agent has changed anything."""

    sources: Sources
    edits: Edits
    """These two are of the listed repositories. A note of 0.2.0 holds only `sources`."""
    own_files: dict[str, str]
    suite: dict[str, str]
    tree_sources: Sources
    tree_edits: Edits
    """At a session's start, these two are of every project, as the feature's Start had them."""

    @classmethod
    def now(cls, feature: Feature, sources: Sources) -> Self:
        """Return the present work. `sources` were just read."""
        suite = hashes_of(feature, suite_labels(feature))
        return cls(*content_now(feature.root, sources), own_files(feature), suite, {}, {})

    @classmethod
    def begin(cls, feature: Feature, sources: Sources, *, anew: bool) -> Self:
        """Return the work that a session starts from. With `anew`, the feature's work begins now too."""
        tree = note_start(feature, sources, anew=anew)
        return replace(cls.now(feature, sources), tree_sources=tree.sources, tree_edits=tree.edits)

    @classmethod
    def from_json(cls, stored: object) -> Self | None:
        """Return what `asdict` gave, or None for null. Raise ValueError for anything else."""
        if stored is None:
            return None
        names = [each.name for each in fields(cls)]
        if is_a(stored, dict[str, str]):
            stored = {name: {} for name in names} | {"sources": stored}
        if not (
            isinstance(stored, dict)
            and is_a(stored, dict[str, dict[str, str]])
            and stored.keys() == set(names)
        ):
            raise ValueError("it does not describe sources")
        return cls(**stored)

    @property
    def tree(self) -> Content | None:
        """Return what every project held, if that is known."""
        return Content(self.tree_sources, self.tree_edits) if self.tree_sources else None

    def changed_since(self, feature: Feature, sources: Sources) -> list[str]:
        """Return the repositories, and the feature's folder or suite, in which a file differs."""
        changed = repositories_changed(feature.root, Content(self.sources, self.edits), sources)
        if self.own_files and self.own_files != own_files(feature):
            changed.append(f"{FEATURES}/{feature.name}")
        elif self.suite != hashes_of(feature, self.suite):
            changed.append(f"the suite of {feature.name}")
        return changed
