"""Keep what is entered in the request's draft, but never over another tab's newer words."""

import asyncio
import secrets
from dataclasses import replace

import httpx

from human_intervention_mcp.inbox.terminal.controls import Sheet
from human_intervention_mcp.inbox.terminal.remote import Remote
from human_intervention_mcp.model.document import RequestDocument
from human_intervention_mcp.model.draft import Writer
from human_intervention_mcp.model.entered import same_texts
from human_intervention_mcp.model.form import walk


class Drafting:
    def __init__(self, remote: Remote, document: RequestDocument) -> None:
        self._remote, self._form = remote, document.form
        fields = self._form.fields
        self.sheet: Sheet = {field.id: field.initial() for field in walk(fields)}
        self.sheet |= {field.skip_id: [] for field in fields if self._form.takes_partial_answers}
        self.sheet |= {**document.entries, "picture": document.pictures}
        self.writer = Writer(secrets.token_hex(6), document.state.draft_revision)
        self.has_failed = False
        self._changed: set[str] = set()
        self._unsaved: set[str] = set()
        self._saving = asyncio.Lock()

    def note_change(self, names: tuple[str, ...]) -> None:
        self._changed.update(names)
        self._unsaved.update(names)

    @property
    def is_changed(self) -> bool:
        """Whether anything was changed here, and not only restored."""
        return bool(self._changed)

    def only_here(self) -> set[str]:
        """Return the controls that were changed here, and whose entries the draft lacks."""
        private = {field.id for field in walk(self._form.fields) if field.sensitive}
        return self._changed & (self._unsaved | self.writer.disputed | private)

    async def save(self, newest_revision: int = 0) -> None:
        """Save what has changed, and learn what other tabs have written."""
        async with self._saving:
            if not self._unsaved and newest_revision <= (self.writer.seen or 0):
                return
            changes = {name: self.sheet[name] for name in self._unsaved}
            self.writer = replace(self.writer, serial=self.writer.serial + 1)
            try:
                reply = await self._remote.save_draft(self._draftable(changes), self.writer)
            except httpx.HTTPError:
                self.has_failed = bool(changes)
                return
            self.has_failed = False
            self._unsaved -= {name for name, texts in changes.items() if self.sheet[name] == texts}
            disputed = frozenset(
                name
                for name, texts in reply["newer"].items()
                if not same_texts(texts, self.sheet.get(name, []))
            )
            self.writer = replace(self.writer, seen=reply["revision"], disputed=disputed)

    def _draftable(self, changes: Sheet) -> Sheet:
        """Of a password or secret, only the fact that it was typed goes out."""
        entries = self._form.draftable(changes)
        for field in walk(self._form.fields):
            if field.sensitive and field.id in changes:
                entries[field.was_typed_id] = ["on"] if any(changes[field.id]) else []
        return entries
