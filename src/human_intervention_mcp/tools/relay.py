"""Answers that arrive as JSON become entries, so that the one validator judges them too."""

from typing import Any

from human_intervention_mcp.form import Choice, Field, Toggle
from human_intervention_mcp.tools.arguments import as_text, from_json_text
from human_intervention_mcp.tools.options import index_of


def as_entry(field: Field, value: Any) -> list[str]:
    """Return what a person would have entered to give `value`, or raise `ValueError`."""
    if value is None:
        return []
    if isinstance(field, Choice):
        several = from_json_text(value) if field.multiple else None
        values = several if isinstance(several, list) else [value]
        return [str(index_of(one, field.options)) for one in values]
    if isinstance(field, Toggle):
        if as_text(value).lower() not in ("true", "false"):
            raise ValueError("Give true or false")
        return ["on"] if as_text(value).lower() == "true" else []
    if isinstance(value, dict | list):
        raise ValueError("Give a single value, not a list or an object")
    return [as_text(value)]
