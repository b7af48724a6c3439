"""`serve-http`: serve over Streamable HTTP."""

import asyncio
from argparse import Namespace

from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.cli.startup import heavy_imports


def run(options: Namespace) -> int:
    settings = configure(options).settings
    with heavy_imports():
        from human_intervention_mcp.server.http import serve_http
    asyncio.run(serve_http(settings))
    return 0
