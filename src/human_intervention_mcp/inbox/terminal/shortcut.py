"""The rule that a yes is deliberate: when Ctrl+S must leave the decision to a button."""

from human_intervention_mcp.model.entered import same_texts
from human_intervention_mcp.model.form import NOTE, Entries, Form, walk


def hesitation(form: Form, entries: Entries) -> str:
    """Say why the shortcut does not send these entries, or nothing if it may."""
    initial = {field.id: field.initial() for field in walk(form.fields)}
    markers = {field.was_typed_id for field in walk(form.fields)}
    touched = {
        name
        for name, texts in entries.items()
        if name not in markers and not same_texts(_trimmed(texts), _trimmed(initial.get(name, [])))
    }
    if not touched:
        return "you have not entered anything"
    if NOTE in touched and (form.is_risky or (form.is_yes_or_no and touched == {NOTE})):
        return "a note can go with a yes or a no"
    return ""


def _trimmed(texts: list[str]) -> list[str]:
    return [text.strip() for text in texts]
