"""The requests of one process, and `ask` for a process that has a single one."""

import asyncio
from typing import TYPE_CHECKING, Any, Self

from human_intervention_mcp.asking.call import (
    Call,
    Companion,
    HandOver,
    Progress,
    Reread,
    no_progress,
)
from human_intervention_mcp.config.settings import Settings
from human_intervention_mcp.lifecycle.registry import Registry
from human_intervention_mcp.model.caller import Origin, script
from human_intervention_mcp.model.form import Code, Form, NoReply, Outcome
from human_intervention_mcp.text import lexer_process

if TYPE_CHECKING:
    from human_intervention_mcp.asking.dispatcher import Dispatcher


class Asker:
    """Joins the registry to the dispatcher. Leaving its `async with` ends every open request."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.registry = Registry(settings.server, lambda request: self.dispatcher.present(request))
        self._memory: dict[str, Any] = {}
        self._dispatcher: Dispatcher | None = None

    @property
    def dispatcher(self) -> "Dispatcher":
        if self._dispatcher is None:
            # Imported on first use: a host waits for the list of tools, which needs no page.
            from human_intervention_mcp.asking.dispatcher import Dispatcher

            self._dispatcher = Dispatcher(self.settings)
        return self._dispatcher

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._dispatcher:
            await self._dispatcher.keep_unread_notices()
        self.registry.close()
        if self._dispatcher:
            await self._dispatcher.aclose()

    def start_call(self, origin: Origin, progress: Progress = no_progress) -> Call:
        started = asyncio.get_running_loop().time()
        return Call(self.registry, self.settings.server, origin, started, progress, self._memory)


async def ask(
    form: Form,
    settings: Settings,
    origin: Origin | None = None,
    *,
    progress: Progress = no_progress,
    reread: Reread | None = None,
    companion: Companion | None = None,
    hand_over: HandOver | None = None,
) -> Outcome:
    """Put a form to the person, and return how it ended. Raises `ToolError` if it cannot open."""
    if form.review_items or any(isinstance(block, Code) for block in form.blocks):
        lexer_process.start_ahead()  # it loads while this process imports the page's code
    async with Asker(settings) as asker:
        call = asker.start_call(origin or Origin(script(), "ask", ""), progress)
        request = await call.ask(form, reread=reread, companion=companion, hand_over=hand_over)
    return request.outcome or NoReply("shutdown")
