"""`hook`: what a host runs. However it fails, it prints nothing, and the host's prompt stands."""

import json
import logging
import sys
from argparse import Namespace
from importlib import import_module

from human_intervention_mcp.cli.startup import heavy_imports
from human_intervention_mcp.config.flags import flags_of
from human_intervention_mcp.config.hook_kinds import HOOK_HOSTS, read_kinds
from human_intervention_mcp.hooks.event import Event, Output, read_payload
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
        # Even a process that never got as far as its page leaves no request standing.
        if event and is_page_process(event) and marker_of(event).is_open:
            marker_of(event).delete()
    if not output:
        return 0
    print(json.dumps(output))
    return _block_with_reason(output)


def _block_with_reason(output: Output) -> int:
    """Give the answer to a Codex question on stderr too, and return the exit status.

    Codex runs hooks in a login shell, and cannot parse stdout if a profile has printed there.
    With status 2 it reads stderr as plain text instead. PowerShell would turn that status into 1.
    """
    reason = output["hookSpecificOutput"].get("permissionDecisionReason")
    if reason is None or sys.platform == "win32":
        return 0
    print(reason, file=sys.stderr)
    return 2
