"""A title for tools that are given only a message."""

import re

_LONGEST = 160
_BLOCK_START = re.compile(r"```|~~~|[-*+>] |\d+[.)] |\|")


def split_headline(message: str, fallback: str) -> tuple[str, str]:
    """Return a title and the remaining Markdown. Nothing of the message is left out."""
    first, _, rest = message.strip().partition("\n")
    title = re.sub(r"^#+ ", "", first.strip())
    if bold := re.fullmatch(r"\*\*([^*]+)\*\*", title):
        title = bold[1]
    if not title.strip() or len(title) > _LONGEST or _BLOCK_START.match(first) or "](" in title:
        return fallback, message
    return title, rest
