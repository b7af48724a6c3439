"""`inbox`: answer in a terminal."""

import sys
from argparse import Namespace
from importlib.util import find_spec

from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.config.settings import INSTALL_EXTRAS
from human_intervention_mcp.errors import ConfigError


def run(options: Namespace) -> int:
    settings = configure(options).settings
    if not find_spec("textual"):
        raise ConfigError(f"inbox needs its extra. {INSTALL_EXTRAS}")
    if not sys.stdin.isatty():
        raise ConfigError("inbox needs a terminal. In a script, use `pending --json`.")
    from human_intervention_mcp.inbox.terminal.app import Inbox

    inbox = Inbox(settings)
    inbox.run()
    return inbox.return_code or 0
