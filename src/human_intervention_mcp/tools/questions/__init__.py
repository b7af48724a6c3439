"""The `questions` tool set: ask now and wait later, as in ZenlixAI's hitl-mcp."""

from human_intervention_mcp.tools.questions.calls import TOOLS

__all__ = ["TOOLS"]
