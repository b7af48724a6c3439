"""Flat JSON schemas: hosts and models mishandle references and unions."""

from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "description", "enum", "required")


def flat_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    schema.pop("description", None)  # the tool's own description is sent beside the schema
    return _flatten(schema, schema.get("$defs", {})) | {"additionalProperties": False}


def _flatten(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "anyOf" in node:  # the first member is the advertised one; the rest are leniency
        node = node["anyOf"][0] | node
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    flat = {key: node[key] for key in _KEPT if key in node}
    if "const" in node:
        flat["enum"] = [node["const"]]
    if "items" in node:
        flat["items"] = _flatten(node["items"], definitions)
    if "properties" in node:
        flat["properties"] = {
            name: _flatten(child, definitions) for name, child in node["properties"].items()
        }
    return flat
