"""Follow a turn to its end, since Codex runs no hook when a turn fails."""

import time

from human_intervention_mcp.hooks.codex.transcript import read_turn
from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.page_process import host_watcher, marker_of

_POLL_SECONDS = 1


def follow(event: Event) -> None:
    """Show a failure. Any other end of the turn, the next message or the host's end stops this."""
    marker, host_has_gone = marker_of(event), host_watcher(event)
    while marker.is_open and not host_has_gone():
        turn = read_turn(event.text("transcript_path"), event.text("turn_id"))
        if turn.failure and not turn.is_superseded:
            from human_intervention_mcp.hooks.codex import pages  # too heavy for every turn

            pages.show_failure(event, turn.failure)
        if turn.has_ended or turn.is_superseded:
            return
        time.sleep(_POLL_SECONDS)
