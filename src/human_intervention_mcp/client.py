"""Ask a person through a running `serve-http`.

The server's address is HUMAN_INTERVENTION_MCP_API_URL, and its token
HUMAN_INTERVENTION_MCP_HTTP_TOKEN. Every function raises `ToolError` if a request is refused.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from human_intervention_mcp.config.layers import API_URL_VARIABLE
from human_intervention_mcp.config.settings import KEYS
from human_intervention_mcp.errors import ToolError
from human_intervention_mcp.net.addresses import is_loopback

__all__ = ["ask_user", "create_request", "request_approval", "wait_response"]


def ask_user(
    questions: Sequence[str | Mapping[str, Any]], *, title: str = "", message: str = ""
) -> dict[str, Any]:
    """Ask questions, wait, and return the response. Check its "status"."""
    return _ask("question", {"title": title, "message": message, "questions": questions})


def request_approval(
    message: str, *, title: str = "", tool_name: str = "", tool_input: Any = None
) -> bool:
    """Ask for approval and wait. True only if a person approved."""
    payload = {"message": message, "title": title, "toolName": tool_name, "toolInput": tool_input}
    return _ask("approval", payload).get("approved") is True


def create_request(envelope: Mapping[str, Any]) -> dict[str, Any]:
    """Open a request without waiting. Return its envelope, which has the "requestId"."""
    return _send("POST", "", json=envelope, timeout=30)


def wait_response(request_id: str, timeout: float | None = None) -> dict[str, Any]:
    """Wait for a request to end. After `timeout` seconds raise `TimeoutError`, leaving it open."""
    return _send(
        "GET", f"/{quote(request_id, safe='')}/wait", timeout=httpx.Timeout(30, read=timeout)
    )


def _ask(kind: str, payload: dict[str, Any]) -> dict[str, Any]:
    return wait_response(create_request({"kind": kind, "payload": payload})["requestId"])


def _send(method: str, path: str, **options: Any) -> dict[str, Any]:
    base = (os.environ.get(API_URL_VARIABLE) or "http://127.0.0.1:8000").rstrip("/")
    variable = KEYS["http.token"].variable
    token = os.environ.get(variable, "").strip()
    if not token:
        raise ToolError(f"Set {variable} to the server's http.token.")
    try:
        response = httpx.request(
            method,
            f"{base}/api/hitl/requests{path}",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=not is_loopback(urlsplit(base).hostname or ""),  # no proxy for this machine
            **options,
        )
    except httpx.ReadTimeout:
        raise TimeoutError("There is no response yet. The request stays open.") from None
    except httpx.TransportError as error:
        raise ToolError(f"{base} cannot be reached ({error}). Check {API_URL_VARIABLE}.") from None
    if not response.is_success:
        raise ToolError(f"{base} answered {response.status_code}: {response.text[:1000]}")
    body: dict[str, Any] = response.json()
    return body
