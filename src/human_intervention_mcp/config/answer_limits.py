"""How long an answer each host passes on whole, without the settings that `install` writes."""

# In bytes, by the name that the host gives as an MCP client.
_UNCUT_BYTES = {
    "codex-mcp-client": 40_000,
    "claude-code": 500_000,
    "gemini-cli-mcp-client": 40_000,
    "opencode": 51_200,
}
CLAUDE_CODE_RESULT_CHARS = _UNCUT_BYTES["claude-code"]  # the most that a tool can ask for
GEMINI_CLI_CHARS = _UNCUT_BYTES["gemini-cli-mcp-client"]
OPENCODE_BYTES = _UNCUT_BYTES["opencode"]


def uncut_bytes(host: str, configured: int | None) -> int | None:
    """Return the size past which a host cuts an answer, if that is known."""
    return configured or _UNCUT_BYTES.get(host)
