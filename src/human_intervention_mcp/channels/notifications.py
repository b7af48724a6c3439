"""Tell a person who has not noticed a request. A message never holds the request's body."""

import asyncio
import json
import sys
from collections.abc import Mapping, Sequence

from human_intervention_mcp.channels import apprise_sender
from human_intervention_mcp.channels.children import end_child, start_child
from human_intervention_mcp.channels.faults import Faults
from human_intervention_mcp.config.settings import Settings
from human_intervention_mcp.text.terminal import one_line
from human_intervention_mcp.ticket import Ticket

PATIENCE_SECONDS = 30


class Notifier:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.notify
        self._has_link = bool(settings.browser.public_url)
        self._url_faults = Faults("notify.urls failed (`doctor` checks them)")
        self._command_faults = Faults("notify.command failed")
        self.is_set_up = bool(self._settings.urls or self._settings.command)

    async def notify_if_untouched(self, ticket: Ticket) -> None:
        if await ticket.until(lambda: ticket.touched, self._settings.after_seconds):
            return
        context, link = ticket.form.context, ticket.url if self._has_link else ""
        agent, project, title = map(one_line, (context.agent, context.project, ticket.form.title))
        jobs = []
        if self._settings.urls:
            order = {
                "urls": self._settings.urls,
                "title": f"{agent} in {project}",
                "body": f"{title}\n{link}".strip(),
            }
            sender = (sys.executable, "-P", "-m", apprise_sender.__name__)
            jobs.append(_run(sender, {}, json.dumps(order), self._url_faults))
        if self._settings.command:
            details = {
                "ID": ticket.id,
                "AGENT": agent,
                "PROJECT": project,
                "TITLE": title,
                "URL": link,
            }
            env = {f"HUMAN_INTERVENTION_{name}": text for name, text in details.items()}
            jobs.append(_run(self._settings.command, env, "", self._command_faults))
        await asyncio.gather(*jobs)


async def _run(command: Sequence[str], env: Mapping[str, str], stdin: str, faults: Faults) -> None:
    try:
        child = await start_child(command, env, talks=False)
    except OSError as error:
        faults.report(str(error))
        return
    try:
        await asyncio.wait_for(child.communicate(stdin.encode() or b"\n"), PATIENCE_SECONDS)
        if child.returncode:
            faults.report(f"exit status {child.returncode}")
    except TimeoutError:
        faults.report(f"it did not finish within {PATIENCE_SECONDS} s")
    finally:
        await end_child(child)
