"""The keys that say which table this is, whatever its kind."""

from typing import Annotated

from pydantic import BaseModel

from adbgate.model.tags import TAG, TAG_IN_WORDS
from adbgate.spec.fields import Table, Text, shaped

Id = Annotated[Text, shaped(r"\w[\w./-]{0,99}", "an id: one word of letters, digits and _ . / -")]


class LabelKeys(Table):
    """The id and the tags of one table. They are no fields of its kind, which may have the same names."""

    id: Id | None = None
    """What reports and waivers call the check, however it is reworded or moved. Unique in the suite."""
    tags: list[Annotated[Text, shaped(TAG, TAG_IN_WORDS)]] = []
    """`--tags` runs the checks that have one of those given."""
    replaces: Id | None = None
    """The id of an included table. This one takes its place and its id, and its tags unless it gives any."""

    def _refuse_bad_input(self) -> None:
        if self.id and self.replaces:
            raise ValueError(
                f"it takes the id {self.replaces!r} of the table that it replaces: take out its own"
            )


def keys_of(kind: type[BaseModel]) -> list[str]:
    """Return a kind's keys, as a table spells them."""
    return [field.alias or name for name, field in kind.model_fields.items()]


def label_keys(kind: type[BaseModel]) -> dict[str, str]:
    """Return each label's name by the key that this kind's tables use for it.

    `[[ui]]` has an `id` of its own, so there the key is `check_id`.
    """
    takes_any, own = kind.model_config.get("extra") == "allow", keys_of(kind)
    spelled = {f"check_{name}" if takes_any or name in own else name: name for name in LabelKeys.model_fields}
    return {key: name for key, name in spelled.items() if key not in own}
