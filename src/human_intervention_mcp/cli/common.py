"""What the commands share."""

import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Coroutine

from human_intervention_mcp.config.flags import flags_of
from human_intervention_mcp.config.layers import Config, load


def configure(options: Namespace) -> Config:
    """Load the config, and apply its log level."""
    config = load(flags_of(options))
    # Only our own loggers: libraries' debug logs hold whole messages, passwords included.
    logging.getLogger("human_intervention_mcp").setLevel(config.settings.server.log_level.upper())
    return config


def announcer() -> Callable[..., Coroutine[None, None, None]]:
    """Return a progress callback that prints the page's URL on stderr, once."""
    announced = set()

    async def announce(*progress: object) -> None:
        if (message := progress[-1]) not in announced:
            announced.add(message)
            print(message, file=sys.stderr, flush=True)

    return announce
