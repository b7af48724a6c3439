"""The kinds of hook, and the hosts that have them."""

from typing import NamedTuple

from human_intervention_mcp.errors import ConfigError, excerpt, nearest

HOOK_KINDS = ("questions", "plans", "permissions", "stops")
HOOK_HOSTS = {"claude-code": "claude_code", "codex": "codex"}  # each one's module in `hooks`
CODEX_QUESTION_TOOLS = ("request_user_input", "request_user_input_async")


class HookEvent(NamedTuple):
    """An event that `install` registers. An empty matcher is left out, and matches everything."""

    event: str
    matcher: str = ""
    is_async: bool = False  # the host goes on without waiting for the hook


def _claude_code_prompt(matcher: str) -> tuple[HookEvent, ...]:
    """Return the event that shows a prompt, and those that prove it is over."""
    return (
        HookEvent("PermissionRequest", matcher),
        HookEvent("PostToolUse", matcher, is_async=True),
        HookEvent("PostToolUseFailure", matcher, is_async=True),
        HookEvent("Stop"),
        HookEvent("SessionEnd"),
    )


_CODEX_END_OF_TURN = (
    HookEvent("Stop", is_async=True),
    HookEvent("UserPromptSubmit"),
    HookEvent("SessionEnd"),
)

# By host and kind. An event that several kinds need is registered once.
EVENTS: dict[str, dict[str, tuple[HookEvent, ...]]] = {
    "claude-code": {
        "questions": _claude_code_prompt("AskUserQuestion"),
        "plans": _claude_code_prompt("ExitPlanMode"),
        "permissions": _claude_code_prompt(""),
        "stops": (HookEvent("Stop"), HookEvent("UserPromptSubmit"), HookEvent("SessionEnd")),
    },
    "codex": {
        "questions": (HookEvent("PreToolUse", f"^({'|'.join(CODEX_QUESTION_TOOLS)})$"),),
        "plans": _CODEX_END_OF_TURN,
        "permissions": (
            HookEvent("PermissionRequest"),
            HookEvent("PostToolUse", is_async=True),
            *_CODEX_END_OF_TURN,
        ),
        "stops": _CODEX_END_OF_TURN,
    },
}


def read_kinds(typed: str) -> frozenset[str]:
    """Read the value of --hooks, or raise `ConfigError`."""
    names = set(typed.lower().replace(",", " ").split())
    valid = [*HOOK_KINDS, "all", "none"]
    if unknown := names - set(valid):
        name = min(unknown)
        raise ConfigError(
            f"--hooks has the unknown kind {excerpt(name)}. Did you mean {nearest(name, valid)}? "
            f"Valid names: {', '.join(valid)}."
        )
    if not names or ("none" in names and len(names) > 1):
        raise ConfigError(f"--hooks needs all, none, or some of {', '.join(HOOK_KINDS)}.")
    if "all" in names:
        return frozenset(HOOK_KINDS)
    return frozenset(names - {"none"})
