"""Write the difference between two texts."""

import difflib


def unified_diff(before: str, after: str, path: str, context: int = 3) -> str:
    """Return a diff in which every difference shows, even one in a line's end."""
    lines = []
    for line in difflib.unified_diff(_lines(before), _lines(after), path, path, n=context):
        lines.append(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n")
    return "".join(lines).removesuffix("\n")


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])
