"""What a host tells a hook. Importing this is cheap, since most events have nothing to show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO

from human_intervention_mcp.config import limits
from human_intervention_mcp.config.hosts import Host
from human_intervention_mcp.config.toolsets import TOOL_SETS
from human_intervention_mcp.text.surrogates import read_json


@dataclass(frozen=True)
class Output:
    """What a hook gives its host."""

    stdout: dict[str, Any]
    stderr: str = ""
    status: int = 0


@dataclass(frozen=True)
class Event:
    """A payload, the kinds of hook that are on, and the settings that were given as flags."""

    payload: Mapping[str, Any]
    kinds: frozenset[str]
    flags: Mapping[str, str]
    host: Host
    call: object = None  # what stays the same in every event about one tool call

    def text(self, key: str) -> str:
        """Return a text of the payload, or "" if it is missing or null."""
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    @property
    def name(self) -> str:
        return self.text("hook_event_name")

    @property
    def tool_name(self) -> str:
        return self.text("tool_name")

    @property
    def tool_input(self) -> Any:
        return self.payload.get("tool_input")

    @property
    def is_own_tool(self) -> bool:
        """Whether it is about one of our tools, whatever name the server was registered under."""
        before, after = self.host.mcp_tool_name.split("*")
        ends = tuple(after.format(tool=tool) for tools in TOOL_SETS.values() for tool in tools)
        return self.tool_name.startswith(before) and self.tool_name.endswith(ends)


def read_payload(stream: BinaryIO, host: Host) -> dict[str, Any]:
    """Read a JSON object, or raise `ValueError`."""
    read = stream.readline if host.keeps_hook_open else stream.read
    data = read(limits.HOOK_PAYLOAD_BYTES + 1)
    if len(data) > limits.HOOK_PAYLOAD_BYTES:
        raise ValueError(f"the payload is over {limits.HOOK_PAYLOAD_BYTES:,} bytes")
    payload = read_json(data)
    if not isinstance(payload, dict):
        raise ValueError("the payload is not a JSON object")
    return payload
