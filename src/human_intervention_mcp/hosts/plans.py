"""The whole of what `install` or `uninstall` does to one host."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from human_intervention_mcp.config.layers import load
from human_intervention_mcp.config.toolsets import select_tools
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.hosts import instructions, review_command
from human_intervention_mcp.hosts.files import Plan, WholeFile, distinct, is_same_file, value_at
from human_intervention_mcp.hosts.registry import SETUPS
from human_intervention_mcp.hosts.saving import ChangedMeanwhileError, save
from human_intervention_mcp.hosts.undo_record import UndoRecord

_RETRIES = 4


def to_install(
    name: str, flags: Mapping[str, str], kinds: Collection[str] | None, *, with_instructions: bool
) -> Plan:
    host = SETUPS[name]
    record = UndoRecord()
    plan = host.install(flags, kinds, record)
    plan.record_before = record
    for file in plan.files:
        if not isinstance(file, WholeFile):  # which holds nothing of the user's to give back
            record.note(file)
    with suppress(ConfigError):  # the entry's own config is at fault, which `doctor` reports
        if review_command.is_wanted(_tools_of(plan)):
            review_command.add_to(plan, host.command_place())
        else:
            review_command.remove_in(plan, host.command_place())
    if with_instructions:
        sentences = instructions.sentences_for(_tools_of(plan))
        plan.files.append(instructions.added_to(host.instructions_path(), sentences))
        record.note(plan.files[-1], instructions_of=name)
    if record.is_changed:
        plan.folders.append(record.path.parent)
    return plan


def _tools_of(plan: Plan) -> Collection[str]:
    """Return the tools that a host will have. An entry keeps the flags that are not given again."""
    return select_tools(load(plan.entry_flags).settings.server.tools)


def to_uninstall(name: str) -> Plan:
    host = SETUPS[name]
    record = UndoRecord()
    plan = host.uninstall(record)
    plan.record_after = record
    # The host may read another file by now than the one that got the sentences.
    paths = (host.instructions_path(), *map(Path, record.paths_with(instructions_of=name)))
    for path in distinct(paths):
        if not instructions.are_in(path):
            record.forget(path)
            continue
        if reader := _other_reader(path, name):
            plan.notes.append(
                f"Our sentences stay in {path} until you uninstall {reader}, which reads them too."
            )
        else:
            plan.files.append(instructions.removed_from(path))
    for file in plan.files:
        for entry in record.undo(file):
            plan.notes.append(f"Gave back your own entry {entry} in {file.path}.")
    review_command.remove_in(plan, host.command_place())
    for file, keys in plan.shared_settings:
        left = value_at(file.content, keys)
        if file.is_changed and left is not None and left == value_at(file.original_content, keys):
            setting = ".".join(keys)
            plan.notes.append(f"Left {setting} in {file.path}: other servers may rely on it.")
    return plan


def _other_reader(instructions_path: Path, name: str) -> str | None:
    """Name another host that has our tools and reads this file, by its name or through a link."""
    for other, host in SETUPS.items():
        reads_it = other != name and is_same_file(host.instructions_path(), instructions_path)
        if reads_it and next(host.registrations(), None):
            return other
    return None


def carry_out(make_plan: Callable[[], Plan]) -> tuple[Plan, dict[Path, Path]]:
    """Save a plan, and return it with its backups. If the host saves meanwhile, start over."""
    for _ in range(_RETRIES):
        plan = make_plan()
        with suppress(ChangedMeanwhileError):
            return plan, save(plan)
    plan = make_plan()
    return plan, save(plan)
