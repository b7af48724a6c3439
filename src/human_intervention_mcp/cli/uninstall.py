"""`uninstall`: remove our entry and hooks from a host."""

from argparse import Namespace

from human_intervention_mcp.cli.install import carry_out
from human_intervention_mcp.hosts.registry import editable_host


def run(options: Namespace) -> int:
    carry_out(editable_host(options.host).uninstall(), dry_run=options.dry_run)
    return 0
