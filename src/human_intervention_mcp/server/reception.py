"""Everything that happens around a request between its opening and its end."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from human_intervention_mcp.channels import launcher
from human_intervention_mcp.config.settings import APP, Settings
from human_intervention_mcp.form import NoReply
from human_intervention_mcp.page.ports import Ports
from human_intervention_mcp.ticket import Ticket

logger = logging.getLogger(__name__)


class Reception:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._ports = Ports(settings.browser)
        self._tasks: set[asyncio.Task[None]] = set()

    def present(self, ticket: Ticket) -> None:
        """Serve the ticket's page and start trying to reach the person."""
        self._ports.publish(ticket)
        self._while_open(ticket, self._reach(ticket))
        ticket.on_end(launcher.reap)

    async def aclose(self) -> None:
        await self._ports.aclose()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=1)

    def _while_open(self, ticket: Ticket, job: Coroutine[Any, Any, None]) -> None:
        ticket.on_end(self._spawn(job).cancel)

    def _spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _reach(self, ticket: Ticket) -> None:
        browser, clock = self._settings.browser, asyncio.get_running_loop().time
        if not browser.open:
            logger.warning("Waiting for an answer at %s", ticket.url)
            return
        give_up = clock() + browser.reach_timeout_seconds
        problem = await launcher.launch(launcher.find_launcher(browser.command), ticket.url)
        if problem is None or ticket.reached:
            return
        logger.warning("No browser opened: %s. The page is at %s", problem, ticket.url)
        if ticket.form.notice:  # nobody is waiting, so it can stay until it is read
            return
        if not await ticket.until(lambda: ticket.reached, give_up - clock()):
            ticket.end(NoReply("unreachable", _advice(problem, browser.reach_timeout_seconds)))


def _advice(problem: str, seconds: float) -> str:
    return (
        f"The person could not be reached: {problem}, and nobody opened the page within "
        f"{seconds:g} s. This is not an answer, so do not go ahead. Ask in the chat instead, and "
        f"tell the person: `{APP} doctor` finds the cause; over SSH or in a container, set "
        "browser.port and forward that port."
    )
