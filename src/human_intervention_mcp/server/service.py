"""Run tool calls against one desk, whatever transport they arrive by."""

import asyncio
import hashlib
import json
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import ValidationError

from human_intervention_mcp import limits
from human_intervention_mcp.config.settings import Settings
from human_intervention_mcp.desk import Desk
from human_intervention_mcp.errors import ToolError, excerpt
from human_intervention_mcp.ticket import Origin
from human_intervention_mcp.tools.arguments import describe
from human_intervention_mcp.tools.base import Result, Tool
from human_intervention_mcp.tools.call import Call, Caller, Progress
from human_intervention_mcp.tools.catalogue import load_tools

if TYPE_CHECKING:
    from human_intervention_mcp.server.reception import Reception

T = TypeVar("T", bound=Tool)


async def no_progress(seconds: float, message: str) -> None:
    pass


def largest_call_bytes(settings: Settings) -> int:
    """The size of the largest call, with room for a screenshot in wrapped base64."""
    return settings.server.max_screenshot_bytes * 3 // 2 + limits.ARGUMENT_CHARS


class Service:
    """Use as an async context manager: leaving it ends every open request."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.tools = load_tools(settings.server.tools)
        self._memory: dict[str, Any] = {}
        self._reception: Reception | None = None
        self.desk = Desk(settings.server, lambda ticket: self.reception.present(ticket))

    @property
    def reception(self) -> "Reception":
        # Made on first use: a host waits for the list of tools, which needs none of these imports.
        from human_intervention_mcp.server.reception import Reception

        self._reception = self._reception or Reception(self.settings)
        return self._reception

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.desk.close()
        if self._reception:
            await self._reception.aclose()

    async def call(
        self,
        name: str,
        arguments: dict[str, Any],
        caller: Caller,
        progress: Progress = no_progress,
    ) -> Result:
        """Run a tool, or raise `ToolError`."""
        if name not in self.tools:
            raise ToolError(
                f"The tool {excerpt(name)} is not available here. Use: {', '.join(self.tools)}."
            )
        tool, call = self.prepare(self.tools[name], arguments, caller, progress)
        return await tool.run(call)

    def prepare(
        self,
        kind: type[T],
        arguments: dict[str, Any],
        caller: Caller,
        progress: Progress = no_progress,
    ) -> tuple[T, Call]:
        """Check a call's arguments, or raise `ToolError`."""
        started, settings = asyncio.get_running_loop().time(), self.settings.server
        origin = Origin(
            caller.id,
            kind.name,
            self._digest(arguments),
            has_host=caller.has_host,
            can_rejoin=not caller.is_anonymous,
        )
        try:
            tool = kind.model_validate(arguments, context=settings)
        except ValidationError as error:
            raise ToolError(describe(error)) from None
        return tool, Call(self.desk, settings, origin, caller, started, progress, self._memory)

    def _digest(self, arguments: dict[str, Any]) -> str:
        digest, limit = hashlib.sha256(), largest_call_bytes(self.settings)
        for name, value in sorted(arguments.items()):
            try:
                encoded = json.dumps(
                    [name, value], sort_keys=True, ensure_ascii=False, allow_nan=False
                ).encode()
            except (TypeError, ValueError, RecursionError):
                raise ToolError(
                    f"{excerpt(name)} is not plain JSON. Use valid Unicode and finite numbers."
                ) from None
            if (limit := limit - len(encoded)) < 0:
                raise ToolError(
                    f"{excerpt(name)} takes the call past its limit of "
                    f"{largest_call_bytes(self.settings)} bytes. Send less."
                )
            digest.update(encoded)
        return digest.hexdigest()
