"""The task behind a call of one of our own tools, which comes with no event and no transcript."""

from importlib import import_module
from importlib.util import find_spec

from human_intervention_mcp.config.hosts import host_of_client
from human_intervention_mcp.text.terminal import shortened


def task_of_call(client: str, conversation_id: str) -> str:
    """Return what the calling host says the conversation is about, or "" if it does not.

    A host that does say has a `task` module in its package.
    """
    host = host_of_client(client)
    if host is None:
        return ""
    module = f"{__package__}.{host.package}.task"
    return shortened(import_module(module).task_of(conversation_id)) if find_spec(module) else ""
