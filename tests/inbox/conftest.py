import asyncio
import gc
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from textual.events import Key, MouseDown, MouseUp

from human_intervention_mcp.config.settings import Settings
from human_intervention_mcp.inbox.terminal import stray
from human_intervention_mcp.inbox.terminal.app import Inbox
from human_intervention_mcp.inbox.terminal.request import RequestScreen
from tests.support.agent import PATIENCE


class Terminal:
    """Textual's pilot, with what these tests keep asking of it."""

    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def text(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text for strip in strips)

    def burst(self, *keys):
        """Deliver keys all at once, as a slow link does. `press` waits after each."""
        for key in keys:
            self.app.post_message(Key(key, key if len(key) == 1 else None))

    def burst_click(self, selector):
        x, y = self.app.screen.query_one(selector).region.offset
        for kind in (MouseDown, MouseUp):
            self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await asyncio.sleep(0.02)  # on a busy machine, the pilot's pause can stall

    async def sees(self, text):
        try:
            await self.until(lambda: text in self.text)
        except TimeoutError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.text}") from None

    async def open_first(self):
        await self.until(lambda: self.app.screen.waiting)
        await self.press("enter")
        await self.until(lambda: isinstance(self.app.screen, RequestScreen))
        await self.until(lambda: self.app.focused)
        await self.pilot.pause()


@pytest.fixture
def in_inbox(monkeypatch):
    """Run `async def steps(terminal)` at 80 by 24, where keys count at once."""
    monkeypatch.setattr(stray, "GUARD_SECONDS", 0)

    async def drive(steps):
        async with Inbox(Settings()).run_test(size=(80, 24)) as pilot:
            await steps(Terminal(pilot))

    def run(steps):
        with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop in the main thread
            thread.submit(asyncio.run, drive(steps)).result()
        # anyio leaks a connection that is cancelled as it opens, which quitting can do.
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            gc.collect()

    return run
