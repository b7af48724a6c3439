"""Settings as command-line flags, in both directions."""

import os
from argparse import SUPPRESS, ArgumentError, ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from human_intervention_mcp.config.settings import KEYS
from human_intervention_mcp.errors import ConfigError, excerpt, nearest


def add_flags(parser: ArgumentParser, *, listed: bool) -> None:
    group = parser.add_argument_group("settings" if listed else None)

    def add(flag: str, name: str, meaning: str, **shape: Any) -> None:
        # SUPPRESS as the default lets a flag come before or after the command.
        about = meaning if listed else SUPPRESS
        group.add_argument(flag, dest=name, default=SUPPRESS, help=about, **shape)

    add("--config", "config", "The config file.", metavar="PATH")
    for key in KEYS.values():
        if key.secret:  # any user of the machine can read a command line
            continue
        if isinstance(key.default, bool):
            add(key.flag, key.dotted, key.meaning, nargs="?", const="true", metavar="true|false")
        else:
            add(key.flag, key.dotted, key.meaning, metavar="VALUE")


def flags_of(options: Namespace) -> dict[str, str]:
    """Return the settings that were given as flags, as they were typed."""
    return {name: text for name, text in vars(options).items() if name in KEYS or name == "config"}


def parse_flags(arguments: Sequence[str]) -> dict[str, str]:
    """Read the flags of a server command that is stored in a host's file."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_flags(parser, listed=False)
    try:
        options, unknown = parser.parse_known_args(arguments)
    except ArgumentError as error:
        raise ConfigError(f"{error}.") from None
    if unknown:
        raise ConfigError(unknown_flag(unknown[0]))
    return flags_of(options)


def unknown_flag(word: str) -> str:
    """Explain a word that the command line has no place for. A value is never repeated."""
    flag, keys = word.partition("=")[0], {key.flag: key for key in KEYS.values()}
    if not flag.startswith("--"):
        return f"unknown argument {excerpt(flag)}."
    key = keys[nearest(flag, keys)]
    advice = (
        f"A secret has no flag: set {key.variable}." if key.secret else f"Did you mean {key.flag}?"
    )
    return f"unknown argument {excerpt(flag)}. {advice}"


def anchored(flags: Mapping[str, str]) -> dict[str, str]:
    """Return flags that mean the same from any directory."""
    if "config" not in flags:
        return dict(flags)
    return {**flags, "config": os.path.abspath(os.path.expanduser(flags["config"]))}


def as_arguments(flags: Mapping[str, str]) -> list[str]:
    arguments = []
    for name, text in flags.items():
        flag = "--config" if name == "config" else KEYS[name].flag
        arguments += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return arguments
