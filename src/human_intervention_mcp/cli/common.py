"""What the commands share."""

import gc
import logging
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from human_intervention_mcp.config.flags import flags_of
from human_intervention_mcp.config.layers import Config, load


def configure(options: Namespace) -> Config:
    """Load the config, and apply its log level."""
    config = load(flags_of(options))
    # Only our own loggers: libraries' debug logs hold whole messages, passwords included.
    logging.getLogger("human_intervention_mcp").setLevel(config.settings.server.log_level.upper())
    return config


@contextmanager
def heavy_imports() -> Iterator[None]:
    """Import without collecting garbage: the SDK makes many objects, and they all stay."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
