"""One request in another process, reached through its page's routes."""

import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import httpx

from human_intervention_mcp.form import Entries
from human_intervention_mcp.page.snapshot import Snapshot, snapshot_adapter


def new_client() -> httpx.AsyncClient:
    # trust_env is off so that a proxy never sees these loopback requests.
    return httpx.AsyncClient(
        trust_env=False,
        timeout=30,
        headers={"Accept": "application/json"},
        limits=httpx.Limits(max_keepalive_connections=0),
    )


@dataclass(frozen=True)
class Remote:
    """Every method can raise `httpx.HTTPError`."""

    client: httpx.AsyncClient
    url: str

    async def mark_shown(self) -> None:
        await self.client.post(self.url + "shown")

    async def snapshot(self) -> Snapshot:
        response = (await self.client.get(self.url + "snapshot")).raise_for_status()
        return snapshot_adapter().validate_json(response.content)

    async def states(self) -> AsyncIterator[dict[str, Any]]:
        async with self.client.stream("GET", self.url + "events", timeout=None) as response:
            async for line in response.aiter_lines():
                if line.startswith("data: "):
                    yield json.loads(line.removeprefix("data: "))

    async def save_draft(self, entries: Entries) -> None:
        (await self.client.post(self.url + "draft", json=entries)).raise_for_status()

    async def paths(self, typed: str) -> list[str]:
        response = await self.client.get(self.url + "paths", params={"typed": typed})
        names: list[str] = response.raise_for_status().json()
        return names

    async def extend(self) -> None:
        await self.client.post(self.url + "more-time")

    async def answer(self, action: str, entries: Entries) -> dict[str, Any]:
        """Return the page's reply: a "receipt", or "errors" and the "state"."""
        response = await self.client.post(
            self.url, data={**entries, "status": action, "via": "inbox"}
        )
        if response.status_code not in (409, 422):
            response.raise_for_status()
        reply: dict[str, Any] = response.json()
        return reply
