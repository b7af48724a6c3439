"""Tell a person who has not noticed a request. A message never holds the request's body."""

import asyncio
import json
import sys
from collections.abc import Mapping, Sequence

from human_intervention_mcp.channels.children import end_child, start_child
from human_intervention_mcp.channels.warn_once import WarnOnce
from human_intervention_mcp.config.settings import Settings
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.storage import web_inbox
from human_intervention_mcp.text.terminal import one_line

PATIENCE_SECONDS = 30
_APPRISE_SENDER = (sys.executable, "-P", "-m", "human_intervention_mcp.channels.apprise_sender")


class Notifier:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.notify
        self._has_link = bool(settings.browser.public_url)
        self._url_warning = WarnOnce("notify.urls failed (`doctor` checks them)")
        self._command_warning = WarnOnce("notify.command failed")
        self.is_set_up = bool(self._settings.urls or self._settings.command)

    def _link_to(self, request: Request) -> str:
        """Return a link that works from another device, if there is one."""
        inbox = web_inbox.presence()
        if inbox and inbox.is_public:
            return inbox.link_to(request.id)
        return request.url if self._has_link else ""

    async def notify_if_untouched(self, request: Request) -> None:
        """Notify after `after_seconds`, and remind every `repeat_seconds`, until it is touched."""
        seconds = self._settings.after_seconds
        while not await request.until(lambda: request.touched, seconds):
            await self._notify(request)
            seconds = self._settings.repeat_seconds
            if not seconds or request.form.notice:  # nobody waits on a notice
                return

    async def _notify(self, request: Request) -> None:
        context = request.form.context
        link = self._link_to(request)
        agent = one_line(context.agent)
        project = one_line(context.project)
        title = one_line(request.form.title)
        jobs = []
        if self._settings.urls:
            heading = f"{agent} in {one_line(context.place)}"
            message = {"heading": heading, "title": title, "link": link}
            order = json.dumps({"urls": self._settings.urls, "message": message})
            jobs.append(_run(_APPRISE_SENDER, {}, order, self._url_warning))
        if self._settings.command:
            details = {
                "ID": request.id,
                "AGENT": agent,
                "PROJECT": project,
                "BRANCH": one_line(context.branch),
                "TITLE": title,
                "URL": link,
            }
            env = {f"HUMAN_INTERVENTION_{name}": text for name, text in details.items()}
            jobs.append(_run(self._settings.command, env, "", self._command_warning))
        await asyncio.gather(*jobs)


async def _run(
    command: Sequence[str], env: Mapping[str, str], stdin: str, warning: WarnOnce
) -> None:
    try:
        child = await start_child(command, env, talks=False)
    except OSError as error:
        warning.report(str(error))
        return
    try:
        await asyncio.wait_for(child.communicate(stdin.encode() or b"\n"), PATIENCE_SECONDS)
        if child.returncode:
            warning.report(f"exit status {child.returncode}")
    except TimeoutError:
        warning.report(f"it did not finish within {PATIENCE_SECONDS} s")
    finally:
        await end_child(child)
