"""Steps for a scripted model behind Claude Code's interactive UI. See the `claude` fixture."""

import json
import queue
import re
from pathlib import Path

from tests.hosts.models import MessagesModel, Refusal, tool_use
from tests.hosts.terminal import PATIENCE


def says(text):
    return lambda request: [_text(text)]


def calls(tool, saying="", **arguments):
    """Call a tool by its full name, after any words."""

    def step(request):
        call = tool_use(f"toolu_{len(request['messages'])}_{id(step)}", tool, arguments)
        return [_text(saying), call] if saying else [call]

    return step


def presents_plan(plan):
    """Call ExitPlanMode, which shows the file that the host has named."""

    def step(request):
        file = Path(re.search(r"/[\w/.-]+/plans/[\w-]+\.md", json.dumps(request))[0])
        file.parent.mkdir(exist_ok=True)
        file.write_text(plan)
        return calls("ExitPlanMode")(request)

    return step


def fails(status, kind, message):
    def step(request):
        raise Refusal(status, {"type": "error", "error": {"type": kind, "message": message}})

    return step


def _text(text):
    return {"type": "text", "text": ""}, {"type": "text_delta", "text": text}, "end_turn"


class Model(MessagesModel):
    """Takes the given steps, one a request, and keeps what each request adds."""

    def __init__(self, steps):
        self._steps = list(steps)
        self.heard = queue.Queue()

    def parts(self, request):
        if not request.get("tools"):  # a side request, such as for the conversation's name
            return [_text('{"title": "A test"}')]
        messages = request["messages"]
        own = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
        self.heard.put(json.dumps(messages[own[-1] + 1 if own else 0 :], ensure_ascii=False))
        return (self._steps.pop(0) if self._steps else says("Nothing more."))(request)

    def next_heard(self):
        """Return, as JSON, the messages of the next request that follow the model's last."""
        return self.heard.get(timeout=PATIENCE)
