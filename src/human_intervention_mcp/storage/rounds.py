"""The last round of each reviewed item. Rounds lie among the drafts, and are deleted like them."""

import json
from dataclasses import asdict
from pathlib import Path

from human_intervention_mcp.model.caller import Origin
from human_intervention_mcp.model.entered import Row
from human_intervention_mcp.model.rounds import Round
from human_intervention_mcp.storage import drafts, state

VERSION = 1


def _path(origin: Origin, key: str) -> Path:
    return drafts.folder_for(origin, f"round of {key}") / "round.json"


def save(origin: Origin, rounds: dict[str, Round]) -> None:
    """Keep rounds by their items' ids, or raise `OSError`."""
    drafts.prune()
    for key, kept in rounds.items():
        path = _path(origin, key)
        drafts.make_folder(path.parent)
        path.with_suffix(".partial").unlink(missing_ok=True)  # left by a process that was killed
        state.write_private(path, json.dumps({"version": VERSION, **asdict(kept)}).encode())


def load(origin: Origin, key: str) -> Round | None:
    path = _path(origin, key)
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != VERSION or drafts.is_expired(path.parent):
            return None
        said = (Row("", str(r["label"]), str(r["text"]), str(r["quote"])) for r in stored["said"])
        files = map(str, stored["files"])
        return Round(str(stored["title"]), str(stored["text"]), tuple(files), tuple(said))
    except (OSError, ValueError, KeyError, TypeError):
        return None  # there is none, or it is damaged
