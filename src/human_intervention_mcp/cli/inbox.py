"""`inbox`: answer in a terminal, or with --web in a browser."""

import sys
from argparse import Namespace
from importlib.util import find_spec

from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.config.settings import INSTALL_EXTRAS
from human_intervention_mcp.errors import ConfigError


def run(options: Namespace) -> int:
    settings = configure(options).settings
    if options.web:
        from human_intervention_mcp.inbox.web.serve import serve_web_inbox

        serve_web_inbox(settings.inbox, new_url=options.new_url)
        return 0
    if options.new_url:
        raise ConfigError("--new-url goes with --web.")
    if not find_spec("textual"):
        raise ConfigError(f"inbox needs its extra, though `inbox --web` does not. {INSTALL_EXTRAS}")
    if not sys.stdin.isatty():
        raise ConfigError("inbox needs a terminal. In a script, use `pending --json`.")
    from human_intervention_mcp.inbox.terminal.app import Inbox

    inbox = Inbox(settings)
    inbox.run()
    return inbox.return_code or 0
