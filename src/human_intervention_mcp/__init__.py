"""An MCP server that lets a coding agent stop and ask a person."""

__version__ = "0.1.0"
