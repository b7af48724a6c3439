"""`mcp`: serve over stdio."""

from argparse import Namespace

from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.cli.startup import heavy_imports
from human_intervention_mcp.server import stored_replies
from human_intervention_mcp.server.early_replies import EarlyReplies


def run(options: Namespace) -> int:
    settings = configure(options, log_urls=not options.client_shows_url).settings
    replies = stored_replies.load(settings.server)
    early = EarlyReplies(replies)
    with heavy_imports():
        import asyncio

        from human_intervention_mcp.server.stdio import serve_stdio
        from human_intervention_mcp.server.warm_up import load_page_code

        if replies:  # the host is not waiting for its tools, and a thread would take longer
            load_page_code()
    return asyncio.run(serve_stdio(settings, early, records_replies=not replies))
