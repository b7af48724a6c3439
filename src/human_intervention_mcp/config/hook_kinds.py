"""The kinds of hook, and the hosts that have them."""

from typing import NamedTuple

from human_intervention_mcp.errors import ConfigError, excerpt, nearest

HOOK_KINDS = ("questions", "plans", "permissions", "stops")
HOOK_HOSTS = {"claude-code": "claude_code", "codex": "codex"}  # each one's module in `hooks`


class HookEvent(NamedTuple):
    """An event that `install` registers. An empty matcher is left out, and matches everything."""

    event: str
    matcher: str = ""
    is_async: bool = False


def _claude_code_prompt(matcher: str) -> tuple[HookEvent, ...]:
    """Return the event that shows a prompt, and those that prove it is over."""
    return (
        HookEvent("PermissionRequest", matcher),
        HookEvent("PostToolUse", matcher, is_async=True),
        HookEvent("PostToolUseFailure", matcher, is_async=True),
        HookEvent("Stop"),
        HookEvent("SessionEnd"),
    )


# Kinds share events. The host runs equal commands once, even if several matchers fit.
EVENTS: dict[str, dict[str, tuple[HookEvent, ...]]] = {
    "claude-code": {
        "questions": _claude_code_prompt("AskUserQuestion"),
        "plans": _claude_code_prompt("ExitPlanMode"),
        "permissions": _claude_code_prompt(""),
        "stops": (HookEvent("Stop"), HookEvent("UserPromptSubmit"), HookEvent("SessionEnd")),
    }
}


def read_kinds(typed: str) -> frozenset[str]:
    """Read the value of --hooks, or raise `ConfigError`."""
    names = set(typed.lower().replace(",", " ").split())
    valid = [*HOOK_KINDS, "all", "none"]
    for name in sorted(names - set(valid)):
        raise ConfigError(
            f"--hooks has the unknown kind {excerpt(name)}. Did you mean {nearest(name, valid)}? "
            f"Valid names: {', '.join(valid)}."
        )
    if not names or ("none" in names and len(names) > 1):
        raise ConfigError(f"--hooks needs all, none, or some of {', '.join(HOOK_KINDS)}.")
    if "all" in names:
        return frozenset(HOOK_KINDS)
    return frozenset(names - {"none"})
