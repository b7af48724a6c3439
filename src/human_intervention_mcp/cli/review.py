"""`review`: a person reviews files, a diff or a plan, and the feedback is printed."""

import asyncio
import re
import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

from human_intervention_mcp.cli.call import call_and_print
from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.config import limits
from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.model.caller import script
from human_intervention_mcp.model.listing import Listing
from human_intervention_mcp.text.diff_text import divided
from human_intervention_mcp.text.surrogates import readable_name
from human_intervention_mcp.text.terminal import one_line, printable
from human_intervention_mcp.tools.arguments import as_text
from human_intervention_mcp.tools.review import decoded, language_of

_STDIN = "-"
_PIPED_TEXT = "Text"
_USAGE = f"Name files, or pipe in a diff or a plan: git diff | {APP} review"
_LESS = "Review less at a time."
_NAME_CHARS = limits.TITLE_CHARS - 50  # leaves room for a part's number
_VERDICTS = {
    "approve": "approved",
    "modify": "approved with edits",
    "reject": "rejected",
    "skip": "skipped, so no verdict",
}


def run(options: Namespace) -> int:
    settings = configure(options, log_urls=False).settings
    paths = list(dict.fromkeys(options.files or [_STDIN]))
    items: list[dict[str, str]] = []
    for path in paths:
        items += _items(path)
        _check_size(items)
    names = [name for item in items for name in _names_in(item)]
    title = names[0] if len(names) == 1 else f"{len(names)} files"
    arguments = {"title": f"Review {title}", "items": items}
    # A draft then returns when the same files are reviewed again, even if they have changed.
    caller = replace(script("Terminal"), subject="\n".join(names))
    render = as_text if options.json else feedback
    return asyncio.run(call_and_print(settings, "request_review", arguments, caller, render))


def _names_in(item: dict[str, str]) -> list[str]:
    """Name what an item is about: a diff's files, a file, or the first line of a piped text."""
    names = Listing(item["content"], item["language"]).files or [item["title"]]
    if names == [_PIPED_TEXT]:
        names = [item["content"].strip().partition("\n")[0].strip("# \r")]
    return [one_line(name)[-_NAME_CHARS:].strip() or item["title"] for name in names]


def _items(path: str) -> list[dict[str, str]]:
    name = "stdin" if path == _STDIN else one_line(readable_name(path))[-_NAME_CHARS:]
    text = _read(path, name)
    language = language_of(text, "" if path == _STDIN else path) or "markdown"
    if path == _STDIN:
        name = "Diff" if language == "diff" else _PIPED_TEXT
    parts = divided(text, limits.REVIEW_ITEM_SIZE) if language == "diff" else [text]
    items = []
    for number, part in enumerate(parts, 1):
        if len(part) > limits.REVIEW_ITEM_SIZE:
            what = name
            if language == "diff":
                what = f"the file under `{one_line(part[:200].splitlines()[0])}`"
            raise ConfigError(f"{what} is over {limits.REVIEW_ITEM_SIZE} characters. {_LESS}")
        title = name if len(parts) == 1 else f"{name}, part {number} of {len(parts)}"
        items.append({"id": title, "title": title, "content": part, "language": language})
    return items


def _read(path: str, name: str) -> str:
    try:
        if path != _STDIN:
            with open(path, "rb") as file:  # not only regular files: <(git diff) is a pipe
                data = file.read(limits.REVIEW_CHARS + 1)
        elif sys.stdin is None or sys.stdin.isatty():
            raise ConfigError(f"there is nothing to review. {_USAGE}")
        else:
            data = sys.stdin.buffer.read(limits.REVIEW_CHARS + 1)
    except OSError as error:
        raise ConfigError(f"{name} cannot be read ({error.strerror}).") from None
    if len(data) > limits.REVIEW_CHARS:
        raise ConfigError(f"{name} is over {limits.REVIEW_CHARS} bytes. {_LESS}")
    try:
        text = decoded(data, name)
    except ValueError as error:
        raise ConfigError(f"{error}.") from None
    if "\0" in text:
        raise ConfigError(f"{name} holds NUL bytes, so it is not UTF-8 text.")
    if not text.strip():
        raise ConfigError(f"{name} is empty, so there is nothing to review.")
    return text


def _check_size(items: list[dict[str, str]]) -> None:
    texts = [item["content"] for item in items]
    for size, limit, unit in (
        (len(texts), limits.REVIEW_ITEMS, "files"),
        (sum(map(len, texts)), limits.REVIEW_CHARS, "characters"),
        (sum(text.count("\n") for text in texts), limits.REVIEW_LINES, "lines"),
    ):
        if size > limit:
            raise ConfigError(f"the input is over {limit} {unit}. {_LESS}")


def feedback(result: dict[str, Any]) -> str:
    """Return the result of `request_review` as Markdown."""
    heading = "Review"
    if result["metadata"]["timed_out"]:
        heading = "Not reviewed: timed out"
    elif result["status"] != "reviewed":
        heading = f"Not reviewed: {result['status']}"
    blocks = [f"# {heading}", result["message"]]
    for decision in result["decisions"]:
        blocks.append(f"## {decision['id']}: {_VERDICTS[decision['action']]}")
        blocks.append(decision.get("reason", ""))
        for comment in decision.get("comments", []):
            blocks.append(f"### {_place(comment, decision['id'])}")
            if comment["quote"]:
                blocks.append(_fenced(comment["quote"]))
            blocks.append(comment["text"])
        if "modified_content" in decision:
            blocks += ["### The edited text", _fenced(decision["modified_content"])]
    markdown = "\n\n".join(block for block in blocks if block)
    return printable(markdown) if sys.stdout.isatty() else markdown


def _place(comment: dict[str, Any], item: str) -> str:
    place = one_line(comment.get("file") or item)
    if "end_line" in comment:
        place += f", lines {comment['line']} to {comment['end_line']}"
    elif comment["line"] is not None:
        place += f", line {comment['line']}"
    return f"{place} (before the change)" if comment.get("side") == "old" else place


def _fenced(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return "\n".join((fence, text.removesuffix("\n"), fence))
