"""What the commands share."""

import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Coroutine

from human_intervention_mcp.config.flags import flags_of
from human_intervention_mcp.config.layers import Config, load
from human_intervention_mcp.config.settings import URL_LOGGER


def configure(options: Namespace, *, log_urls: bool = True) -> Config:
    """Load the config, and set up logging. Turn `log_urls` off where progress shows the URL."""
    config = load(flags_of(options))
    # Only our own loggers: libraries' debug logs hold whole messages, passwords included.
    logging.getLogger("human_intervention_mcp").setLevel(config.settings.server.log_level.upper())
    logging.getLogger(URL_LOGGER).disabled = not log_urls
    return config


def announcer() -> Callable[..., Coroutine[None, None, None]]:
    """Return a progress callback that prints the page's URL on stderr, once."""
    announced = set()

    async def announce(*progress: object) -> None:
        message = progress[-1]
        if message not in announced:
            announced.add(message)
            print(message, file=sys.stderr, flush=True)

    return announce
