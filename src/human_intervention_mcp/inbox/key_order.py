"""Keys take effect in the order they were typed, even when a slow link delivers them together."""

import asyncio

from textual.app import App
from textual.events import Event, Key, Paste
from textual.message_pump import MessagePump

_REMOVAL_CHECK_SECONDS = 0.02


class OrderedKeysApp(App[None]):
    """Hold each key back until the one before it has been handled.

    Textual hands a key to the focused widget at once, but acts on Tab, Enter or Backspace only
    after it has bubbled up. Letters would overtake those, and a comment could approve an item.
    """

    def __init__(self) -> None:
        super().__init__()
        self._held_keys: asyncio.Queue[Key | Paste] = asyncio.Queue()
        self._released_key: Key | Paste | None = None

    def on_mount(self) -> None:
        self.run_worker(self._release_keys())

    async def on_event(self, event: Event) -> None:
        is_new = not event.is_forwarded and event is not self._released_key
        if isinstance(event, Key | Paste) and is_new:
            self._held_keys.put_nowait(event)
        else:
            await super().on_event(event)

    async def _release_keys(self) -> None:
        while True:
            self._released_key = await self._held_keys.get()
            upwards = (self.focused or self.screen).ancestors_with_self
            self.post_message(self._released_key)
            # Follow the key up from the focus, and then the messages that its action posts.
            for node in (self, *upwards, *upwards):
                await _caught_up(node)


async def _caught_up(node: MessagePump) -> None:
    """Wait until `node` has handled the messages that it has now, or has been removed."""
    reached = asyncio.get_running_loop().create_future()
    node.call_later(reached.set_result, None)
    while node.is_running and not reached.done():
        await asyncio.wait([reached], timeout=_REMOVAL_CHECK_SECONDS)
