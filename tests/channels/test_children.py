import asyncio
import os

import pytest

from human_intervention_mcp.channels.children import end_child, start_child


@pytest.mark.needs("posix")
def test_a_group_that_has_just_exited_is_no_error_on_macos(monkeypatch):
    kill_group = os.killpg

    def as_on_macos(group, signal):
        kill_group(group, signal)
        raise PermissionError

    async def start_and_end():
        child = await start_child(["sleep", "60"], {}, talks=True)
        await end_child(child)
        return await child.wait()

    monkeypatch.setattr(os, "killpg", as_on_macos)
    assert asyncio.run(start_and_end()) < 0
