"""`hook`: what a host runs. However it fails, it prints nothing, and the host's prompt stands."""

import json
import logging
import sys
from argparse import Namespace
from importlib import import_module

from human_intervention_mcp.cli.startup import heavy_imports
from human_intervention_mcp.config.flags import flags_of
from human_intervention_mcp.config.hook_kinds import HOOK_HOSTS, read_kinds
from human_intervention_mcp.hooks.event import Event, read_payload
from human_intervention_mcp.hooks.page_process import is_page_process, marker_of

logger = logging.getLogger(__name__)


def run(options: Namespace) -> int:
    if options.host not in HOOK_HOSTS:
        logger.warning("Only %s have hooks.", " and ".join(HOOK_HOSTS))
        return 0
    event = None
    try:
        with heavy_imports():
            host = import_module(f"human_intervention_mcp.hooks.{HOOK_HOSTS[options.host]}")
        kinds = read_kinds(options.hooks)
        event = Event(read_payload(sys.stdin.buffer), kinds, flags_of(options), options.host)
        output = host.handle(event)
    except Exception as error:  # any other exit status could block the host
        logger.warning("The hook leaves this to the host: %r", error)
        return 0
    finally:
        if event and is_page_process(event):  # even one that never got as far as its page
            marker_of(event).unlink(missing_ok=True)
    if output:
        print(json.dumps(output))
    return 0
