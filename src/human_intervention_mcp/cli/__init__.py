"""The command line. A command's module is imported only when that command runs."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from human_intervention_mcp.cli.parser import COMMANDS, parse
from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.errors import ConfigError


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    if argv is None:
        argv = sys.argv[1:]
    _write_utf8()
    try:
        options = parse(argv)
    except SystemExit as refusal:
        # To a host, a hook's status 2 means "block this", even the person's own message.
        if refusal.code and _is_hook(argv):
            return 0
        raise
    logging.basicConfig(stream=sys.stderr, format=f"{APP}: %(levelname)s: %(message)s")
    command = import_module(f"{__name__}.{options.command.replace('-', '_')}")
    try:
        status: int = command.run(options)
        sys.stdout.flush()
    except ConfigError as error:
        print(f"{APP}: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 1
    except BrokenPipeError:  # as in `history | head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def _write_utf8() -> None:
    """Print any text. On Windows a pipe or a file would get a code page that lacks most of it."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _is_hook(argv: Sequence[str]) -> bool:
    return next((word for word in argv if word in COMMANDS), "") == "hook"
