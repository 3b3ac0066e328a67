"""What an agent works on, at one moment: the listed repositories and the feature's folder."""

from dataclasses import dataclass
from typing import Self

from adbgate._util.stored import is_a
from adbgate_cli.tree.changed_files import content_now, repositories_changed
from adbgate_cli.tree.layout import FEATURES, Feature
from adbgate_cli.tree.own_files import own_files
from adbgate_cli.tree.records import Content, Edits, Sources


@dataclass(frozen=True)
class Work:
    sources: Sources
    edits: Edits
    own_files: dict[str, str]
    """Empty in a note of 0.2.0, which holds only `sources`."""

    @classmethod
    def now(cls, feature: Feature, sources: Sources) -> Self:
        return cls(*content_now(feature.root, sources), own_files(feature))

    @classmethod
    def from_json(cls, stored: object) -> Self | None:
        """Return what `asdict` gave, or None for null. Raise ValueError for anything else."""
        match stored:
            case None:
                return None
            case {"sources": sources, "edits": edits, "own_files": files}:
                parts = sources, edits, files
            case _:
                parts = stored, {}, {}
        if not all(is_a(part, dict[str, str]) for part in parts):
            raise ValueError("it does not describe sources")
        return cls(*parts)

    def changed_since(self, feature: Feature, sources: Sources) -> list[str]:
        """Return the repositories, and the feature's folder, in which a file now holds something else."""
        changed = repositories_changed(feature.root, Content(self.sources, self.edits), sources)
        if self.own_files and self.own_files != own_files(feature):
            changed.append(f"{FEATURES}/{feature.name}")
        return changed
