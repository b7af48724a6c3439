"""Run the hook command lines that 0.2.0 wrote, as their hosts do."""

import json
import os
import tomllib
from contextlib import contextmanager
from pathlib import Path

from tests.released import pins
from tests.support.agent import process

CALLS = json.loads(pins.sample("0.2.0/hook_calls.json"))


def _line(host, event):
    if host == "codex":
        settings = tomllib.loads(pins.on_this_machine("0.2.0/installed/codex.toml"))
    else:
        settings = json.loads(pins.on_this_machine("0.2.0/installed/claude_settings.json"))
    return settings["hooks"][event][-1]["hooks"][0]["command"]


@contextmanager
def running_hook(host, payload):
    transcript = Path.home() / "transcript.jsonl"
    transcript.touch()
    common = {"session_id": "one", "cwd": os.getcwd(), "transcript_path": str(transcript)}
    shell = ["/bin/sh", "-c", _line(host, payload["hook_event_name"])]
    no_real_hosts = {"PATH": str(Path.home() / "bin")}
    with process(command=shell, env=no_real_hosts) as hook:
        json.dump(common | payload, hook.stdin)
        hook.stdin.close()
        yield hook
