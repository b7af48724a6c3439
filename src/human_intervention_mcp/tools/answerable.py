"""Refuse a field that no answer can satisfy, so that it never reaches a person."""

from human_intervention_mcp.config import limits
from human_intervention_mcp.model.form import Choice, Field, Text
from human_intervention_mcp.text.pattern_lengths import matching_lengths


def check_answerable(field: Field) -> None:
    """Raise `ValueError`, to say what to change, if nothing can be entered in `field`."""
    if isinstance(field, Choice) and field.multiple:
        _check_choice(field)
    elif isinstance(field, Text) and field.required:
        _check_text(field)


def _check_choice(field: Choice) -> None:
    least = max(field.min_chosen or 0, 1)
    if least > len(field.options):
        raise ValueError("has a min above its number of options. Lower it")
    if field.required and field.max_chosen is not None and least > field.max_chosen:
        raise ValueError("allows no number of choices. Widen min and max")


def _check_text(field: Text) -> None:
    least = max(field.min_length or 0, 1)
    most = limits.PATH_CHARS if field.style == "path" else limits.ANSWER_CHARS
    if field.max_length is not None:
        most = min(most, field.max_length)
    if least > most:
        raise ValueError("allows no length that an answer can have. Widen its bounds")
    shortest, longest = matching_lengths(field.pattern)
    if max(least, shortest) > min(most, longest):
        raise ValueError(
            "has a pattern that no answer of an allowed length matches. "
            "Correct the pattern, which takes no slashes around it, or widen the bounds"
        )
