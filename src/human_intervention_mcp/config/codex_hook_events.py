"""The events at which Codex must run our hook, for each kind."""

QUESTION_TOOLS = ("request_user_input", "request_user_input_async")

# An event, its matcher ("" for none), and whether Codex goes on without waiting for the hook.
Row = tuple[str, str, bool]

_TURN_ENDS: Row = ("Stop", "", True)
_PERSON_WRITES: Row = ("UserPromptSubmit", "", False)
_SESSION_ENDS: Row = ("SessionEnd", "", False)

# Kinds share rows. A row is registered once, however many of them need it.
EVENTS: dict[str, tuple[Row, ...]] = {
    "questions": (("PreToolUse", f"^({'|'.join(QUESTION_TOOLS)})$", False),),
    "plans": (_TURN_ENDS, _PERSON_WRITES, _SESSION_ENDS),
    "permissions": (
        ("PermissionRequest", "", False),
        ("PostToolUse", "", True),
        _TURN_ENDS,
        _PERSON_WRITES,
        _SESSION_ENDS,
    ),
    "stops": (_TURN_ENDS, _PERSON_WRITES, _SESSION_ENDS),
}
