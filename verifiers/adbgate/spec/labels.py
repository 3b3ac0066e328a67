"""The keys `id` and `tags`, which any table may have.

They are kept apart from a kind's fields, since a kind may have keys of the same names.
"""

from typing import Annotated, Any

from pydantic import BaseModel

from adbgate.model.tags import TAG, TAG_IN_WORDS
from adbgate.spec.fields import Table, Text, shaped


class LabelKeys(Table):
    """The id and the tags of one table."""

    id: (
        Annotated[Text, shaped(r"\w[\w./-]{0,99}", "an id: one word of letters, digits and _ . / -")] | None
    ) = None
    """What reports and waivers call the check, however it is reworded or moved. Unique in the suite."""
    tags: list[Annotated[Text, shaped(TAG, TAG_IN_WORDS)]] = []
    """`--tags` runs the checks that have one of those given."""


def label_keys(kind: type[BaseModel]) -> dict[str, str]:
    """Return each label's name by the key that this kind's tables use for it.

    `[[ui]]` has an `id` of its own, so there the key is `check_id`.
    """
    takes_any = kind.model_config.get("extra") == "allow"
    own = {field.alias or name for name, field in kind.model_fields.items()}
    spelled = {f"check_{name}" if takes_any or name in own else name: name for name in LabelKeys.model_fields}
    return {key: name for key, name in spelled.items() if key not in own}


def take_labels(table: Any, kind: type[BaseModel]) -> tuple[dict[str, Any], Any]:
    """Split a table into its labels and the rest."""
    if not isinstance(table, dict):
        return {}, table
    keys = label_keys(kind)
    labels = {keys[key]: value for key, value in table.items() if key in keys}
    return labels, {key: value for key, value in table.items() if key not in keys}
