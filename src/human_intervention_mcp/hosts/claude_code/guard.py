"""Keep Claude Code's agent from reading a page's URL, with which it could approve its own prompt.

docs/security.md says what this closes and what it leaves.
"""

from collections.abc import Iterator
from typing import Any

from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.hosts.checks import Check, expect
from human_intervention_mcp.hosts.files import UserFile
from human_intervention_mcp.storage.state import state_folder


def rules() -> list[tuple[tuple[str, ...], str]]:
    """Return each rule, after the keys of the list that it belongs in."""
    folder = state_folder().as_posix()
    return [
        (("permissions", "deny"), f"Read(/{folder}/servers/*/*.json)"),  # "//" starts a full path
        (("permissions", "deny"), f"Read(/{folder}/inbox/**)"),
        # The sandbox expands a pattern as a command starts, so only a folder hides later records.
        (("sandbox", "filesystem", "denyRead"), folder),
        (("sandbox", "filesystem", "allowRead"), f"{folder}/servers/*/*.secret"),
    ]


def checks(layers: list[UserFile]) -> Iterator[Check]:
    has_rules = all(any(rule in layer.listed(*keys) for layer in layers) for keys, rule in rules())
    yield expect(
        has_rules and state_folder().is_dir(),
        "records",
        "the Read tool and sandboxed commands cannot read the pages' URLs",
        f"the agent can read the pages' URLs in {state_folder()}",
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
        "a command that the agent runs could find a page, and approve a prompt on it",
        "Turn the sandbox on with /sandbox, or leave permissions out of --hooks.",
        otherwise="warn",
    )
