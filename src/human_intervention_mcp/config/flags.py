"""Read settings from command-line flags, and write them as flags."""

import os
from argparse import SUPPRESS, ArgumentError, ArgumentParser, Namespace
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches

from human_intervention_mcp.config.kinds import SWITCH
from human_intervention_mcp.config.settings import KEYS
from human_intervention_mcp.errors import ConfigError, excerpt

# A secret has no flag, because any user of the machine can read a command line.
_KEYS_BY_FLAG = {key.flag: key for key in KEYS.values() if not key.secret}
_SECRET_VARIABLES = {key.flag: key.variable for key in KEYS.values() if key.secret}
_SWITCHES = {flag for flag, key in _KEYS_BY_FLAG.items() if key.kind is SWITCH}
FLAGS = ("--config", *_KEYS_BY_FLAG)


def flags_for(names: Collection[str]) -> list[str]:
    """Return the flags of some settings. A name is "config", a section or a dotted key."""
    flags = []
    if "config" in names:
        flags.append("--config")
    for flag, key in _KEYS_BY_FLAG.items():
        if key.section in names or key.dotted in names:
            flags.append(flag)
    return flags


def add_flags(parser: ArgumentParser, *, listed: Collection[str] = ()) -> None:
    """Make a parser accept every setting, and show the `listed` flags in its help."""
    group = parser.add_argument_group("settings")

    def add(flag: str, name: str, meaning: str, metavar: str, nargs: str | None = None) -> None:
        if flag not in listed:
            meaning = SUPPRESS
        group.add_argument(
            flag, dest=name, default=SUPPRESS, help=meaning, metavar=metavar, nargs=nargs
        )

    add("--config", "config", "The config file.", "PATH")
    for flag, key in _KEYS_BY_FLAG.items():
        if flag in _SWITCHES:
            add(flag, key.dotted, key.meaning, "true|false", nargs="?")
        else:
            add(flag, key.dotted, key.meaning, "VALUE")


def with_switch_values(words: Sequence[str]) -> list[str]:
    """Write each switch as `--flag=value`. Words go through this before `add_flags`'s parser.

    A switch takes the next word only if that means true or false; argparse would take any word.
    """
    result = []
    position = 0
    while position < len(words) and words[position] != "--":
        word = words[position]
        position += 1
        if word not in _SWITCHES:
            result.append(word)
        elif position < len(words) and SWITCH.from_text(words[position]) is not None:
            result.append(f"{word}={words[position]}")
            position += 1
        else:
            result.append(f"{word}=true")
    return [*result, *words[position:]]


def flags_of(options: Namespace) -> dict[str, str]:
    """Return the settings that were given as flags, as they were typed."""
    return {name: text for name, text in vars(options).items() if name in KEYS or name == "config"}


def parse_flags(arguments: Sequence[str]) -> dict[str, str]:
    """Read the flags of a server command that is stored in a host's file."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_flags(parser)
    try:
        options, unknown = parser.parse_known_args(with_switch_values(arguments))
    except ArgumentError as error:
        raise ConfigError(f"{error}.") from None
    if unknown:
        raise ConfigError(unknown_argument(unknown[0], FLAGS))
    return flags_of(options)


def unknown_argument(word: str, flags: Collection[str]) -> str:
    """Name a word that has no place, without its `=value`, and suggest one of `flags` if close."""
    typed = word.partition("=")[0]
    problem = f"unknown argument {excerpt(typed)}."
    if not typed.startswith("-"):
        return problem
    # Without their dashes, which would make any two short flags look alike.
    names = [flag.removeprefix("--") for flag in (*flags, *_SECRET_VARIABLES)]
    matches = get_close_matches(typed.lstrip("-")[:100].lower(), names, n=1)
    if not matches:
        return problem
    meant = f"--{matches[0]}"
    if meant in _SECRET_VARIABLES:
        return f"{problem} A secret has no flag: set {_SECRET_VARIABLES[meant]}."
    return f"{problem} Did you mean {meant}?"


def with_absolute_config(flags: Mapping[str, str]) -> dict[str, str]:
    """Return flags that mean the same from any directory."""
    if "config" not in flags:
        return dict(flags)
    return {**flags, "config": os.path.abspath(os.path.expanduser(flags["config"]))}


def as_arguments(flags: Mapping[str, str]) -> list[str]:
    """Return the command-line words that give these settings."""
    arguments = []
    for name, text in flags.items():
        flag = "--config" if name == "config" else KEYS[name].flag
        if text.startswith("-"):  # by itself, it would be read as another flag
            arguments.append(f"{flag}={text}")
        else:
            arguments += [flag, text]
    return arguments
