"""The JSON Schema of a spec, for editors."""

import json
from typing import Any

from pydantic import create_model
from pydantic.json_schema import GenerateJsonSchema

from adbgate.spec.loading import Heading
from adbgate.spec.registry import table_model, table_names
from adbgate.spec.waiver import WaiverTable


def json_schema() -> str:
    models = {name: table_model(name) for name in table_names()} | {"waiver": WaiverTable}
    tables: dict[str, Any] = {name: (list[model], []) for name, model in models.items()}  # type: ignore[valid-type]
    spec = create_model("Spec", __base__=Heading, __doc__="An adbgate spec: a feature's checks.", **tables)
    return (
        json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **spec.model_json_schema()}, indent=1)
        + "\n"
    )
