"""A private note of each open request, so that any of the user's processes can find them all."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from human_intervention_mcp.storage import state


@dataclass(frozen=True)
class Record:
    id: str
    opened_at: str
    agent: str
    project: str
    directory: str
    tool: str
    title: str
    url: str
    local_url: str  # the same page, without any tunnel or proxy
    pid: int

    def write(self) -> Path:
        path = state.own_folder() / f"{self.id}.json"
        state.write_private(path, json.dumps(asdict(self)).encode())
        return path


def pending() -> list[Record]:
    """Return the open requests of every running server, oldest first."""
    records = []
    for path in (path for folder in state.live_folders() for path in folder.glob("*.json")):
        try:
            stored = json.loads(path.read_bytes())
            records.append(Record(**{field.name: stored[field.name] for field in fields(Record)}))
        except (OSError, ValueError, KeyError, TypeError):
            continue  # it ended just now, or is not ours to read
    return sorted(records, key=lambda record: record.opened_at)
