"""What the commands share."""

import gc
import logging
import os
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from human_intervention_mcp.config.layers import Config, load
from human_intervention_mcp.config.settings import KEYS


def flags_of(options: Namespace) -> dict[str, str]:
    """Return the settings that were given as flags, as they were typed."""
    return {name: text for name, text in vars(options).items() if name in KEYS or name == "config"}


def as_arguments(flags: Mapping[str, str]) -> list[str]:
    """Return flags that give another process the same settings, from any directory."""
    arguments = []
    for name, text in flags.items():
        if name == "config":
            arguments += ["--config", os.path.abspath(os.path.expanduser(text))]
        else:
            flag = KEYS[name].flag
            arguments += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return arguments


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
