"""`mcp`: serve over stdio."""

import asyncio
from argparse import Namespace

from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.cli.startup import heavy_imports


def run(options: Namespace) -> int:
    settings = configure(options, log_urls=not options.client_shows_url).settings
    with heavy_imports():
        from human_intervention_mcp.server.stdio import serve_stdio
    return asyncio.run(serve_stdio(settings))
