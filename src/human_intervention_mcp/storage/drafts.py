"""Unsent drafts on disk, which outlast a crash or a restart. docs/history.md has the format."""

import hashlib
import json
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from human_intervention_mcp.config import limits
from human_intervention_mcp.model.caller import Origin
from human_intervention_mcp.model.draft import Draft
from human_intervention_mcp.model.form import Field, Form, Image, ReviewItem, walk
from human_intervention_mcp.storage import state

VERSION = 1
_INDEX = "draft.json"
_SUBJECTS = "subjects.json"


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _root() -> Path:
    return state.state_folder() / "drafts"


def folder_for(origin: Origin, subject: str) -> Path:
    """Return where something is kept for this caller and tool alone."""
    caller = origin.caller
    return _root() / _digest(caller.host, caller.directory, caller.client, origin.tool, subject)


def make_folder(folder: Path) -> None:
    for level in (state.state_folder(), _root(), folder):
        state.private_folder(level)


def _shape(form: Form) -> str:
    """Identify a form's controls, which another version may lay out differently."""
    return _digest(*((field.id, field.kind, field.label) for field in walk(form.fields)))


def save(origin: Origin, form: Form, draft: Draft, *, is_first: bool) -> None:
    """Write a draft, or raise `OSError`. A request's first write includes what it reviews."""
    folder = folder_for(origin, origin.digest)
    if not folder.exists():
        prune()
    make_folder(folder)
    for path in folder.iterdir():
        if path.name not in (_INDEX, _SUBJECTS, *draft.pictures):
            path.unlink(missing_ok=True)
    pictures = {}
    for name, picture in draft.pictures.items():
        pictures[name] = [picture.mime_type, picture.width, picture.height]
        if not (folder / name).exists():
            state.write_private(folder / name, picture.data)
    stored = {
        "version": VERSION,
        "shape": _shape(form),
        "entries": form.draftable(draft.entries),
        "pictures": pictures,
    }
    if is_first or not (folder / _SUBJECTS).exists():
        subjects = {item.id: item.subject.text for item in form.review_items}
        state.write_private(folder / _SUBJECTS, json.dumps(subjects).encode())
    state.write_private(folder / _INDEX, json.dumps(stored).encode())


def load(origin: Origin, form: Form) -> tuple[Form, Draft] | None:
    """Return a kept draft and the form that it was written on, whose files may have differed."""
    folder = folder_for(origin, origin.digest)
    try:
        if is_expired(folder):
            return None
        stored = json.loads((folder / _INDEX).read_bytes())
        if stored["version"] != VERSION or stored["shape"] != _shape(form):
            return None
        entries = {name: list(map(str, texts)) for name, texts in stored["entries"].items()}
        subjects = json.loads((folder / _SUBJECTS).read_bytes())
        fields = tuple(_as_it_was(field, subjects) for field in form.fields)
        draft = Draft(form.draftable(entries), _pictures(folder, stored["pictures"]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None  # there is none, or it is damaged
    return replace(form, fields=fields), draft


def _as_it_was(field: Field, subjects: dict[str, str]) -> Field:
    if not isinstance(field, ReviewItem) or subjects[field.id] == field.subject.text:
        return field
    item = replace(field, subject=replace(field.subject, text=str(subjects[field.id])))
    return item.with_verdicts() if item.options else item


def _pictures(folder: Path, described: dict[str, Any]) -> dict[str, Image]:
    return {
        path.name: Image(path.read_bytes(), *described[path.name])
        for path in map(folder.joinpath, described)
        if path.parent == folder and path.is_file()
    }


def delete(origin: Origin) -> None:
    shutil.rmtree(folder_for(origin, origin.digest), ignore_errors=True)


def prune() -> None:
    """Delete the drafts that are too old, and then the oldest until the rest fit the limit."""
    kept = []
    for folder in _root().glob("*"):
        with suppress(OSError):  # another process has just deleted it
            size = sum(path.stat().st_size for path in folder.iterdir())
            kept.append((folder.stat().st_mtime, size, is_expired(folder), folder))
    total = 0
    for count, (_, size, is_old, folder) in enumerate(sorted(kept, reverse=True), 1):
        total += size
        if is_old or total > limits.STORED_DRAFT_BYTES or count > limits.STORED_DRAFTS:
            shutil.rmtree(folder, ignore_errors=True)


def is_expired(folder: Path) -> bool:
    return time.time() - folder.stat().st_mtime > limits.DRAFT_DAYS * 24 * 3600
