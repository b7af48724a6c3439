"""One tool call in progress: who made it, and how it waits for a person."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from human_intervention_mcp.config.settings import ServerSettings
from human_intervention_mcp.desk import Desk
from human_intervention_mcp.errors import ToolError
from human_intervention_mcp.form import Context, Form, Text
from human_intervention_mcp.ticket import Origin, Ticket, until

PROGRESS_SECONDS = 10

Progress = Callable[[float, str], Awaitable[None]]


@dataclass(frozen=True)
class Caller:
    """`id` decides whose requests are whose; `name` is only shown."""

    id: str
    name: str
    is_anonymous: bool = False  # other callers may have the same id
    has_host: bool = True
    takes_pictures: bool = True
    takes_secrets: bool = True  # false if it exits, deleting the file, before anyone can read it


@dataclass(frozen=True)
class Call:
    desk: Desk
    settings: ServerSettings
    origin: Origin
    caller: Caller
    started: float
    progress: Progress
    memory: dict[str, Any]  # what tool sets keep between calls, by set

    def context(self, agent: str = "", directory: str = "", project: str = "") -> Context:
        try:
            directory = os.path.abspath(os.path.expanduser(directory))
        except FileNotFoundError:  # the folder that we were started in has been deleted
            directory = os.path.expanduser("~")
        project = project.strip() or os.path.basename(directory) or directory
        return Context(agent.strip() or self.caller.name, directory, project)

    def open(self, form: Form) -> Ticket:
        has_secret = any(isinstance(f, Text) and f.style == "secret" for f in form.fields)
        if has_secret and not self.caller.takes_secrets:
            raise ToolError("A secret's file would be deleted as this command exits. Use password.")
        return self.desk.open(self._fitted(form), self.origin, self.started)

    def reopen_if_changed(self, ticket: Ticket, form: Form) -> Ticket:
        """Return `ticket` if it shows exactly `form`. Otherwise ask afresh."""
        if ticket.form == self._fitted(form):
            return ticket
        self.desk.outdate(ticket)
        afresh = self.open(form)
        afresh.keep_time_of(ticket)
        return afresh

    def _fitted(self, form: Form) -> Form:
        return form if self.caller.takes_pictures else replace(form, takes_pictures=False)

    async def announce(self, tickets: list[Ticket]) -> None:
        """Send the pages' URLs as progress, which hosts show to the person and not the model."""
        urls = " ".join(ticket.url for ticket in tickets)
        elapsed = asyncio.get_running_loop().time() - self.started
        await self.progress(elapsed, f"Waiting for your answer at {urls}")

    async def wait(
        self, tickets: Callable[[], list[Ticket]], condition: Callable[[], bool]
    ) -> bool:
        """Wait for `condition`, reporting progress. False means the host is about to give up."""
        clock, longest = asyncio.get_running_loop().time, self.desk.longest_call
        # A request that ends at the very same moment must end first, so as not to be left pending.
        give_up = self.started + longest + 0.01 if longest else float("inf")
        while not condition():
            await self.announce(tickets())
            await until(tickets(), condition, min(PROGRESS_SECONDS, give_up - clock()))
            if clock() >= give_up:
                break
        return condition()

    async def wait_for_end(self, ticket: Ticket) -> None:
        await self.wait(lambda: [ticket], lambda: not ticket.is_open)
