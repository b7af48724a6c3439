"""The inboxes' way to a request's page, which sends nothing unless its own process is there."""

from contextlib import AbstractAsyncContextManager
from typing import Any

import httpx

from human_intervention_mcp.model.document import RequestSummary
from human_intervention_mcp.storage import records


class OwnerClient:
    """Connects first, then checks the owner, and only then sends.

    Any program can take a port that has closed. An owner that still serves the request after the
    connection was made has held the port all along, so the connection is to it.
    """

    def __init__(self, timeout: float, headers: dict[str, str] | None = None) -> None:
        # trust_env is off so that a proxy never sees these loopback requests.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self._client = httpx.AsyncClient(
            trust_env=False, timeout=timeout, headers=headers, limits=limits
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def request(
        self, method: str, summary: RequestSummary, path: str, **options: Any
    ) -> httpx.Response:
        url = summary.local_url + path
        return await self._client.request(method, url, extensions=_checking(summary), **options)

    def events(
        self, summary: RequestSummary, **options: Any
    ) -> AbstractAsyncContextManager[httpx.Response]:
        url = summary.local_url + "events"
        return self._client.stream("GET", url, extensions=_checking(summary), **options)


def _checking(summary: RequestSummary) -> dict[str, Any]:
    async def check_owner(step: str, details: object) -> None:
        if step.endswith(".send_request_headers.started") and not records.is_served(summary.id):
            raise httpx.ConnectError("the request's process no longer serves it")

    return {"trace": check_owner}
