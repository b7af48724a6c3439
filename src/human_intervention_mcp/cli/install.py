"""`install`: register with a host."""

from argparse import Namespace

from human_intervention_mcp.config.flags import flags_of, with_absolute_config
from human_intervention_mcp.config.hook_kinds import read_kinds
from human_intervention_mcp.config.layers import load
from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.config.toolsets import TOOL_SETS, select_tools
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.hosts import registry
from human_intervention_mcp.hosts.files import Plan
from human_intervention_mcp.storage.state import private_folder
from human_intervention_mcp.text.terminal import printable

AGENT_INSTRUCTIONS = """\
When a decision is mine, or a wrong guess would be costly, call ask_operator and wait.
When a step needs me (a login, a code, anything risky), call request_human_action and wait.
A timeout or an error is not permission: stop and report. On "pending", repeat the call.
"""


def run(options: Namespace) -> int:
    flags = with_absolute_config(flags_of(options))
    settings = load(flags).settings  # an entry that could not start is never written
    kinds = None if options.hooks is None else read_kinds(options.hooks)
    if options.print:
        print(registry.snippet(options.host, flags, kinds))
    else:
        plan = registry.editable_host(options.host).install(flags, kinds)
        if not carry_out(plan, dry_run=options.dry_run):
            return 0
        print(f"Restart the host, then run `{APP} doctor`.\n")
    if select_tools(settings.server.tools).keys() >= set(TOOL_SETS["core"]):
        print("For the agent's instructions file (AGENTS.md, CLAUDE.md or the like):\n")
        print(AGENT_INSTRUCTIONS, end="")
    else:
        print("Note: server.tools replaces the default tools. Add core to it to keep them.")
    return 0


def carry_out(plan: Plan, *, dry_run: bool) -> bool:
    """Show a plan's changes and, unless this is a dry run, make them. True if any was made."""
    changed = [file for file in plan.files if file.is_changed]
    if not dry_run:
        _make_folders(plan)
    for file in changed:
        print(printable(file.diff()).encode(errors="backslashreplace").decode())
        if not dry_run:
            backup = file.save()
            if backup:
                print(f"Changed {file.path}; the backup is {backup}")
            else:
                print(f"Wrote {file.path}")
    if not changed:
        print("Nothing to change.")
    elif dry_run:
        print("Dry run: nothing was written.")
    for note in plan.notes:
        print(f"Note: {note}")
    return bool(changed) and not dry_run


def _make_folders(plan: Plan) -> None:
    for folder in plan.folders:
        try:
            private_folder(folder)
        except OSError as error:
            raise ConfigError(f"{folder} cannot be made: {error.strerror}.") from None
