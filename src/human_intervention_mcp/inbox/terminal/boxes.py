"""Text boxes that give back exactly what was typed or pasted, and go on from the end of a draft."""

import httpx
from textual.events import Paste
from textual.suggester import Suggester
from textual.widgets import Input, TextArea

from human_intervention_mcp.inbox.terminal.remote import Remote
from human_intervention_mcp.text.lines import unix_newlines
from human_intervention_mcp.text.terminal import INVISIBLE, one_line, printable


class _Names:
    """In a box, control characters are named: Textual would print some, and split at others."""

    def __init__(self) -> None:
        self._named: dict[str, str] = {}

    def shown(self, text: str) -> str:
        text = unix_newlines(text)
        self._named |= {printable(found): found for found in INVISIBLE.findall(text)}
        return printable(text)

    def restored(self, text: str) -> str:
        for name, character in self._named.items():
            text = text.replace(name, character)
        return text


class OneLine(Input):
    def __init__(self, text: str, placeholder: str, *, masked: bool) -> None:
        self._names = _Names()
        super().__init__(
            self._names.shown(text),
            one_line(placeholder),
            password=masked,
            select_on_focus=False,
            compact=True,
        )

    @property
    def typed(self) -> str:
        return self._names.restored(self.value)

    def _on_paste(self, event: Paste) -> None:
        event.text = self._names.shown(event.text).strip("\n")
        if "\n" in event.text:  # Input would keep only the first line
            event.prevent_default().stop()
            self.notify(
                "Not pasted: this box takes one line. The page takes several.", severity="error"
            )


class ManyLines(TextArea):
    def __init__(self, text: str, placeholder: str) -> None:
        self._names = _Names()
        super().__init__(self._names.shown(text), placeholder=one_line(placeholder), compact=True)

    @property
    def typed(self) -> str:
        return self._names.restored(self.text)

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    async def _on_paste(self, event: Paste) -> None:
        event.text = self._names.shown(event.text)


class PathSuggester(Suggester):
    """Offer the first name that goes on from what is typed."""

    def __init__(self, remote: Remote) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._remote = remote

    async def get_suggestion(self, value: str) -> str | None:
        try:
            names = await self._remote.paths(value)
        except (httpx.HTTPError, httpx.InvalidURL):  # the second, for a very long paste
            return None
        return next((name for name in names if name.startswith(value)), None)
