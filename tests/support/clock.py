"""A registry on an event loop whose clock the test moves."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

from human_intervention_mcp.config.settings import ServerSettings
from human_intervention_mcp.lifecycle import clock
from human_intervention_mcp.lifecycle.registry import Registry
from human_intervention_mcp.model.caller import Caller, Origin
from human_intervention_mcp.model.form import Context, Form, Responder, main_action, note

FORM = Form(
    title="?",
    context=Context("agent", "/", "project"),
    category="Question",
    fields=(note(),),
    actions=(main_action("answered", "Send"),),
)
ORIGIN = Origin(Caller("host"), "tool", "digest")
PERSON = Responder("browser")


class StillLoop(asyncio.SelectorEventLoop):
    now = 0.0

    def time(self):
        return self.now


class ClockedRegistry:
    def __init__(self, **settings):
        self.loop = StillLoop()
        self.asleep = 0  # seconds that the loop has not counted
        self.registry = Registry(ServerSettings(**settings), lambda request: None)
        self._thread = ThreadPoolExecutor(1)  # Playwright may have a loop in the main thread

    def do(self, function, *arguments):
        async def on_loop():
            await asyncio.sleep(0)  # timers that are due go first
            return function(*arguments)

        with patch.object(clock, "now", lambda: self.loop.now + self.asleep):
            return self._thread.submit(self.loop.run_until_complete, on_loop()).result()

    def open(self, origin=ORIGIN):
        return self.do(self.registry.open, FORM, origin, self.loop.now)

    def advance(self, seconds):
        self.loop.now += seconds
        self.do(lambda: None)

    def close(self):
        self._thread.shutdown()
        self.loop.close()
