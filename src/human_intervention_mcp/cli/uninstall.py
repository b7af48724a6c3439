"""`uninstall`: remove what `install` added, from one host or from all."""

from argparse import Namespace
from functools import partial

from human_intervention_mcp.cli.host_changes import change_each, change_one
from human_intervention_mcp.hosts import plans, registry
from human_intervention_mcp.storage.state import state_folder


def run(options: Namespace) -> int:
    if options.host is not None:
        name = registry.editable_name(options.host)
        change_one(partial(plans.to_uninstall, name), dry_run=options.dry_run)
        return 0
    # Every host, found or not: its program may have been removed before its settings.
    outcome = change_each(registry.HOSTS, plans.to_uninstall, dry_run=options.dry_run)
    if outcome.changed:
        print(f"Removed from {', '.join(outcome.changed)}. This counts from the next start.")
        print(f"The backups stay, and so do your history and drafts in {state_folder()}.")
    if outcome.failed:
        print(f"Not removed from {', '.join(outcome.failed)}: see the error above.")
    return 2 if outcome.failed else 0
