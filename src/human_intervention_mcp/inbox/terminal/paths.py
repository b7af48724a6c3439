"""Completion for path fields."""

import httpx
from textual.suggester import Suggester

from human_intervention_mcp.inbox.terminal.remote import Remote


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
