"""The JSON Schema of a spec, for editors."""

import json
from typing import Any

from pydantic import create_model
from pydantic.json_schema import GenerateJsonSchema

from adbgate.spec.reader import Heading, LabelKeys, label_keys
from adbgate.spec.registry import table_model, table_names
from adbgate.spec.waiver import WaiverTable


def json_schema() -> str:
    models = {name: table_model(name) for name in table_names()} | {"waiver": WaiverTable}
    tables: dict[str, Any] = {name: (list[model], []) for name, model in models.items()}  # type: ignore[valid-type]
    spec = create_model("Spec", __base__=Heading, __doc__="An adbgate spec: a feature's checks.", **tables)
    schema, labels = spec.model_json_schema(), LabelKeys.model_json_schema()["properties"]
    for name in table_names():
        table = schema["$defs"][schema["properties"][name]["items"]["$ref"].rpartition("/")[2]]
        table["properties"] |= {key: labels[label] for key, label in label_keys(models[name]).items()}
    return json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **schema}, indent=1) + "\n"
