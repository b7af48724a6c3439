"""A title for tools that are given only a message."""

import re

from human_intervention_mcp.text.markdown import with_real_line_ends
from human_intervention_mcp.text.markdown_blocks import ends_mid_sentence, is_diagram

_LONGEST = 160
_BLOCK_START = re.compile(r"```|~~~|---|[-*+>] |\d+[.)] |\|")
_CODE_OR_BOLD = re.compile(r"(`[^`]+`)|(?<![/*0-9A-Za-z])\*\*([^\s*/][^*]*)(?<!\s)\*\*")


def split_headline(message: str, fallback: str) -> tuple[str, str]:
    """Return a title and the remaining Markdown. Nothing of the message is left out."""
    first, _, rest = with_real_line_ends(message).strip().partition("\n")
    second = rest.partition("\n")[0]
    title = re.sub(r"^#+ ", "", first.strip())
    if not title.strip() or len(title) > _LONGEST or _BLOCK_START.match(first) or "](" in title:
        return fallback, message
    is_cut_off = not first.startswith("#") and ends_mid_sentence(first, second)
    if is_cut_off or is_diagram(f"{first}\n{second}"):
        return fallback, message
    return _CODE_OR_BOLD.sub(lambda found: found[1] or found[2], title), rest
