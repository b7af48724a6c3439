"""Making the changes of `install` or `uninstall`, and saying what they were."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.hosts import plans
from human_intervention_mcp.hosts.files import Plan, UserFile
from human_intervention_mcp.text.terminal import printable


@dataclass
class Outcome:
    """The names of the hosts whose files were changed, and of those that could not be."""

    changed: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)


def change_one(make_plan: Callable[[], Plan], *, dry_run: bool, with_diff: bool = True) -> bool:
    """Show a plan's changes and, unless this is a dry run, make them. True if any was made."""
    plan, backups = (make_plan(), {}) if dry_run else plans.carry_out(make_plan)
    changed = plan.changed_files()
    for file in changed:
        if with_diff:
            _say(file.diff())
        if not dry_run:
            _say(_what_was_done(file, backups.get(file.path)))
    if not changed:
        print("Nothing to change.")
    elif dry_run:
        print("Dry run: nothing was written.")
    for note in plan.notes:
        _say(f"Note: {note}")
    return bool(changed) and not dry_run


def change_each(names: Iterable[str], plan_for: Callable[[str], Plan], *, dry_run: bool) -> Outcome:
    """Change several hosts. One whose files are at fault does not hold up the others."""
    outcome = Outcome()
    for name in names:
        print(f"{name}:", flush=True)
        try:
            if change_one(partial(plan_for, name), dry_run=dry_run, with_diff=dry_run):
                outcome.changed.append(name)
        except ConfigError as error:
            print(f"{APP}: error: {error}", file=sys.stderr)
            outcome.failed.append(name)
        print()
    return outcome


def _what_was_done(file: UserFile, backup: Path | None) -> str:
    if backup:
        return f"Changed {file.path}; the backup is {backup}"
    if file.new_text is None:
        return f"Removed {file.path}, which install had made"
    return f"Wrote {file.path}"


def _say(text: str) -> None:
    print(printable(text))
