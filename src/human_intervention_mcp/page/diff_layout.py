"""Divide a listing into files, and each file into chunks that can be rendered one at a time."""

import re
from dataclasses import dataclass, field

from human_intervention_mcp.text.lines import Line

_CHUNK_LINES = 150
_LARGE_FILE_LINES = 1_000
_GENERATED = re.compile(
    r"(^|/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$"
    r"|\.(lock|min\.js|min\.css|map|snap|pb\.go)$|_pb2\.pyi?$"
    r"|(^|/)(node_modules|vendor|dist|__generated__)/"
)


@dataclass
class File:
    """A diff's file, or with no `header`, lines that belong to none."""

    header: int | None = None
    name: str = ""
    chunks: list[range] = field(default_factory=list)
    added: int = 0
    removed: int = 0

    @property
    def why_collapsed(self) -> str:
        if _GENERATED.search(self.name):
            return "Generated"
        return "Large" if sum(map(len, self.chunks)) > _LARGE_FILE_LINES else ""


def files_of(lines: list[Line]) -> list[File]:
    files = [File()]
    for index, line in enumerate(lines):
        if line.kind == "file":
            files.append(File(index, line.text))
            continue
        file = files[-1]
        if file.header is not None and not line.file:  # as between the commits of `git log -p`
            file = File()
            files.append(file)
        file.added += line.kind == "added"
        file.removed += line.kind == "removed"
        # A change stays in one chunk if it can, so that its two sides can be compared.
        room = _CHUNK_LINES * 2 if line.kind in ("added", "removed") else _CHUNK_LINES
        if file.chunks and len(file.chunks[-1]) < room:
            file.chunks[-1] = range(file.chunks[-1].start, index + 1)
        else:
            file.chunks.append(range(index, index + 1))
    return [file for file in files if file.chunks or file.header is not None]
