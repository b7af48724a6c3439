"""Checks on parsed Markdown that every renderer needs."""

from markdown_it.token import Token

_LINK_CHARS = 500_000


def is_inflated(tokens: list[Token]) -> bool:
    """Whether links repeat a long reference so often that a short text becomes a huge one."""
    inline = (child for token in tokens for child in token.children or ())
    return sum(len(str(value)) for child in inline for value in child.attrs.values()) > _LINK_CHARS
