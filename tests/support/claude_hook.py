"""Run `hook claude-code` as the host does, beside a transcript that the test writes."""

import json
import time
from datetime import UTC, datetime

from human_intervention_mcp.storage import records
from human_intervention_mcp.storage.state import replies_folder
from tests.support.agent import PATIENCE, eventually, process, web

COMMAND = {"command": "npm publish", "description": "Publish"}


class ClaudeSession:
    def __init__(self, stack, folder):
        self._stack, self._folder = stack, folder
        self.transcript = folder / "session.jsonl"
        stack.callback(self.run, "SessionEnd")

    def spawn(self, *flags):
        hook = process("hook", "claude-code", "--browser-open=false", *flags)
        return self._stack.enter_context(hook)

    def start(self, event, *flags, spawned=None, **payload):
        child = spawned or self.spawn(*flags)
        common = {"session_id": "one", "cwd": str(self._folder), "hook_event_name": event}
        json.dump(common | {"transcript_path": str(self.transcript)} | payload, child.stdin)
        child.stdin.close()
        return child

    def run(self, event, *flags, **payload):
        return output_of(self.start(event, *flags, **payload))

    def ask(self, tool="Bash", given=COMMAND, *flags, call="a", **payload):
        """Make a call that needs a prompt. Return the waiting hook and its page's URL."""
        if call:
            block = {"type": "tool_use", "id": call, "name": tool, "input": given}
            self.write(message={"content": [block]})
        earlier = [request.url for request in records.pending()]
        child = self.start("PermissionRequest", *flags, tool_name=tool, tool_input=given, **payload)
        return child, new_url(*earlier)

    def load_mod(self):
        """Start the courier, as the mod does."""
        child = self.start("ModStart", isInteractive=True)
        eventually(lambda: list(replies_folder().glob("*")))
        return Mod(self, child)

    def write(self, at=None, **row):
        stamp = datetime.fromtimestamp(at or time.time(), UTC).isoformat()
        with self.transcript.open("a") as file:
            print(json.dumps(row | {"timestamp": stamp}), file=file)

    def call_starts(self, at=None, call="a", given=COMMAND):
        self.write(at, type="call-started", toolUseId=call, name="Bash", input=given)

    def call_ends(self, source, call="a"):
        result = {"type": "tool_result", "tool_use_id": call}
        self.write(message={"content": [result]}, permissionDecision={"source": source})


class Mod:
    def __init__(self, session, courier):
        self._session, self.courier = session, courier

    def next_prompt(self):
        message = json.loads(self.courier.stdout.readline())
        self._receipt = message["receipt"]
        return message["prompt"]

    def report(self, **result):
        assert self._session.run("ModReceipt", result=result, **self._receipt) == ""


def new_url(*earlier):
    [url] = eventually(lambda: [r.url for r in records.pending() if r.url not in earlier])
    return url


def delivery_in(events):
    """Read a page's events to their end, and return what became of its answer."""
    last = [line for line in events.iter_lines() if line.startswith("data:")][-1]
    return json.loads(last.removeprefix("data:"))["delivery"]["kind"]


def output_of(child):
    """Wait for a hook, which must succeed and never give its page away, and return its stdout."""
    assert child.wait(PATIENCE) == 0
    assert "http://" not in child.stderr.read()
    return child.stdout.read()


def decision_for(child, url, status, **entries):
    assert web.post(url, data={"status": status, **entries}).status_code == 200
    return json.loads(output_of(child))["hookSpecificOutput"]["decision"]
