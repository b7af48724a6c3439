"""Translate JSON answers to a page's entries, so that both are validated alike."""

from typing import Any

from human_intervention_mcp.errors import excerpt
from human_intervention_mcp.model.form import Choice, Field, Selection, Toggle, walk
from human_intervention_mcp.tools.arguments import as_text, from_json_text
from human_intervention_mcp.tools.options import indexes_of


def entries_for(
    field: Field, value: Any, follow_ups: dict[str, Any], *, by_label: bool = False
) -> dict[str, list[str]]:
    """Return what a person would have entered for a field and its follow-ups, by their keys.

    `by_label` is for a client that was shown labels, where one could be another option's value.
    Raises `ValueError` for what could not have been entered at all.
    """
    try:
        entries = {field.id: _as_entry(field, value, by_label)}
    except ValueError:
        if not isinstance(field, Choice):
            raise
        for index, option in enumerate(field.options):
            if option.is_write_in:
                return {field.id: [str(index)], **entries_for(option.reveals[0], value, {})}
        raise
    revealed = {child.key: child for child in walk([field], entries) if child is not field}
    strays = follow_ups.keys() - revealed.keys()
    if strays:
        raise ValueError(f"{excerpt(min(strays))} is not a follow-up of the chosen option")
    for key, child in revealed.items():
        entries[child.id] = _as_entry(child, follow_ups.get(key), by_label)
    return entries


def _as_entry(field: Field, value: Any, by_label: bool) -> list[str]:
    if value is None:
        return []
    if isinstance(field, Selection):
        several = from_json_text(value) if field.multiple else None
        values = several if isinstance(several, list) else [value]
        return [str(index) for index in indexes_of(values, field.options, by_label=by_label)]
    if isinstance(field, Toggle):
        if as_text(value).lower() not in ("true", "false"):
            raise ValueError("Give true or false")
        return ["on"] if as_text(value).lower() == "true" else []
    if isinstance(value, dict | list):
        raise ValueError("Give a single value, not a list or an object")
    return [as_text(value)]
