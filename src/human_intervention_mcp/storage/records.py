"""A private record of each open request, so that any of the user's processes can find them all."""

import json
from dataclasses import asdict
from pathlib import Path

from human_intervention_mcp.model.document import RequestSummary
from human_intervention_mcp.storage import state


def write(summary: RequestSummary) -> Path:
    path = state.own_folder() / f"{summary.id}.json"
    state.write_private(path, json.dumps(asdict(summary)).encode())
    return path


def pending() -> list[RequestSummary]:
    """Return the open requests of every running process, oldest first."""
    summaries = []
    for folder in state.live_folders():
        summaries += _records_in(folder)
    return sorted(summaries, key=lambda summary: summary.opened_at)


def _records_in(folder: Path) -> list[RequestSummary]:
    summaries = []
    for path in folder.glob("*.json"):
        try:
            stored = json.loads(path.read_bytes())
        except (OSError, ValueError):
            continue  # it ended just now, or is not ours to read
        if isinstance(stored, dict) and stored.get("id"):
            summaries.append(RequestSummary.from_json(stored))
    return summaries
