"""The hosts that get a snippet only."""

import json

import pytest


@pytest.mark.parametrize("host", ["cline", "cursor", "claude-desktop"])
def test_a_snippet_has_this_shells_display_and_no_secret(cli, monkeypatch, host):
    monkeypatch.setenv("DISPLAY", ":7")
    monkeypatch.setenv("HUMAN_INTERVENTION_MCP_HTTP_TOKEN", "hunter2")
    place, text, *_ = cli("install", host, "--print").out.split("\n\n")
    [entry] = json.loads(text)["mcpServers"].values()
    assert entry["env"]["DISPLAY"] == ":7"
    assert "hunter2" not in text
    assert place.startswith(("In ~/", "In %APPDATA%"))
