"""Keep Claude Code's agent from our pages, where it could approve a prompt or speak as the person.

docs/security.md says what this closes and what it leaves.
"""

from collections.abc import Collection, Iterator
from typing import Any

from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.hosts.checks import Check, expect
from human_intervention_mcp.hosts.files import UserFile
from human_intervention_mcp.storage.state import replies_folder, state_folder


def rules(kinds: Collection[str]) -> list[tuple[tuple[str, ...], str]]:
    """Return each rule that these hooks need, after the keys of the list that it belongs in."""
    if "permissions" not in kinds and "stops" not in kinds:
        return []
    folder = state_folder().as_posix()
    needed: list[tuple[tuple[str, ...], str]] = [
        (("permissions", "deny"), f"Read(/{folder}/servers/*/*.json)"),  # "//" starts a full path
        (("permissions", "deny"), f"Read(/{folder}/inbox/**)"),
        # The sandbox expands a pattern as a command starts, so only a folder hides later records.
        (("sandbox", "filesystem", "denyRead"), folder),
        (("sandbox", "filesystem", "allowRead"), f"{folder}/servers/*/*.secret"),
    ]
    if "stops" in kinds:
        needed.append((("permissions", "deny"), f"Edit(/{replies_folder().as_posix()}/**)"))
    return needed


def checks(layers: list[UserFile], kinds: Collection[str]) -> Iterator[Check]:
    has_rules = all(
        any(rule in layer.listed(*keys) for layer in layers) for keys, rule in rules(kinds)
    )
    yield expect(
        has_rules and state_folder().is_dir(),
        "records",
        "the Read tool and sandboxed commands cannot read the pages' URLs",
        f"the rules that keep the agent out of {state_folder()} are not all there",
        f"Run `{APP} install claude-code`.",
        otherwise="warn",
    )
    sandbox: dict[str, Any] = {}
    for layer in layers:
        sandbox |= layer.table("sandbox")
    yield expect(
        sandbox.get("enabled") is True,
        "sandbox",
        "commands run in Claude Code's sandbox",
        "a command that the agent runs could find a page, and answer it as you",
        "Turn the sandbox on with /sandbox, or leave permissions and stops out of --hooks.",
        otherwise="warn",
    )
