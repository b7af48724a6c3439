"""Have the SDK answer discovery in every protocol version, so that its replies can be stored."""

from typing import Any

import anyio
from mcp import types
from mcp.shared.message import SessionMessage
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from human_intervention_mcp.server.protocol import build_server
from human_intervention_mcp.tools.service import Service

_CLIENT = {"name": "recorder", "version": "1"}


async def record_replies(service: Service) -> dict[str, Any]:
    """Return each result under the key that `EarlyReplies` looks for."""
    replies = {}
    for version in HANDSHAKE_PROTOCOL_VERSIONS:
        hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": _CLIENT}
        opened, listed = await _results(service, {"initialize": hello, "tools/list": {}})
        replies[f"handshake {version} initialize"] = opened
        replies[f"bare {version} tools/list"] = listed
    for version in MODERN_PROTOCOL_VERSIONS:
        meta = {
            types.PROTOCOL_VERSION_META_KEY: version,
            types.CLIENT_INFO_META_KEY: _CLIENT,
            types.CLIENT_CAPABILITIES_META_KEY: {},
        }
        requests = {method: {"_meta": meta} for method in ("server/discover", "tools/list")}
        for method, result in zip(requests, await _results(service, requests), strict=True):
            replies[f"envelope {version} {method}"] = result
    return replies


async def _results(service: Service, requests: dict[str, Any]) -> list[Any]:
    server = build_server(service)
    to_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_server = anyio.create_memory_object_stream[SessionMessage]()
    results = []
    async with from_server, anyio.create_task_group() as tasks, to_server:
        tasks.start_soon(server.run, incoming, outgoing, server.create_initialization_options())
        for number, (method, params) in enumerate(requests.items()):
            request = types.JSONRPCRequest(jsonrpc="2.0", id=number, method=method, params=params)
            await to_server.send(SessionMessage(request))
            reply = (await from_server.receive()).message
            results.append(
                reply.model_dump(mode="json", by_alias=True, exclude_unset=True)["result"]
            )
    return results
