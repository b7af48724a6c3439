"""`open`: reopen the tab of an open request."""

import asyncio
import sys
from argparse import Namespace

from human_intervention_mcp.channels.launcher import launch
from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.errors import ConfigError, excerpt
from human_intervention_mcp.storage import records


def run(options: Namespace) -> int:
    browser = configure(options).settings.browser
    found = [record for record in records.pending() if record.id.startswith(options.id)]
    if options.id and len(found) != 1:
        count = "more than one" if found else "no"
        raise ConfigError(f"{count} open request has the id {excerpt(options.id)}. See `pending`.")
    if not found:
        print("Nothing is waiting.", file=sys.stderr)
        return 1
    url = found[-1].url
    print(url, flush=True)
    if not browser.open:
        return 0
    problem = asyncio.run(launch(browser.command, url, 1))
    if problem:
        print(f"No browser opened: {problem}.", file=sys.stderr)
        return 1
    return 0
