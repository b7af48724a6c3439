"""Work that the first question would otherwise wait for, done once the host has its tools."""

import asyncio
import threading
from functools import cache
from importlib import import_module

from human_intervention_mcp.storage import drafts, process_folders

_DELAY_SECONDS = 0.02  # lets the list of tools go out first


@cache
def warm_up_soon() -> None:
    asyncio.get_running_loop().call_later(
        _DELAY_SECONDS, threading.Thread(target=_warm_up, daemon=True).start
    )


@cache
def load_page_code() -> None:
    """Import what serves a page, and compile its templates."""
    from human_intervention_mcp.page import view

    view.warm_up()
    for module in (
        "human_intervention_mcp.asking.dispatcher",
        "uvicorn.protocols.http.h11_impl",
        "filelock",
    ):
        import_module(module)


def _warm_up() -> None:
    load_page_code()
    process_folders.live_folders()  # sweeps up after servers that were killed
    drafts.prune()
