"""Check that the page warns of any answer that a host's own settings would cut."""

from human_intervention_mcp.config.settings import APP, Settings
from human_intervention_mcp.hosts.checks import Check, expect


def check_cut(settings: Settings, host: str, usual_bytes: int, cut_at: float) -> Check:
    warned_at = settings.server.host_answer_bytes or usual_bytes
    return expect(
        warned_at <= cut_at,
        "long answers",
        f"the page warns before it sends over {warned_at:,} bytes",
        f"the host cuts an answer at {cut_at:,.0f} bytes, but the page warns at {warned_at:,}",
        f"Run `{APP} install {host} --host-answer-bytes {cut_at:.0f}`.",
        otherwise="warn",
    )
