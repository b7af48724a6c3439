"""The system's Firefox, driven over WebDriver BiDi. Playwright can drive only its own build."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from websockets.sync.client import connect

from tests.support.agent import PATIENCE, line_with

KEY_CODES = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Escape": "\ue00c",
    "Space": " ",
    "PageUp": "\ue00e",
    "PageDown": "\ue00f",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
    "Meta": "\ue03d",
}


@contextmanager
def firefox():
    """Launch Firefox with a scratch home, and yield a function that sends it a command."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Firefox is not installed; scripts/test installs it"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        Path(home, "user.js").write_text('user_pref("general.smoothScroll", false);\n')
        command = [program, "--headless", "--profile", home, "--remote-debugging-port=0"]
        env = {"HOME": home, "PATH": os.environ["PATH"]}
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=env, **streams) as process:
            try:
                address = line_with(process.stderr, "WebDriver BiDi listening").split()[-1]
                with connect(f"{address}/session", proxy=None) as socket:
                    yield _session(socket)
            finally:
                process.terminate()


def _session(socket):
    numbers = count(1)

    def send(method, **params):
        number = next(numbers)
        socket.send(json.dumps({"id": number, "method": method, "params": params}))
        reply = {}
        while reply.get("id") != number:
            reply = json.loads(socket.recv(PATIENCE))
        assert reply["type"] == "success", reply
        return reply["result"]

    send("session.new", capabilities={})
    return send


class FirefoxPage:
    """The few methods of Playwright's page, and of its keyboard, that the keyboard tests use."""

    def __init__(self, send, url, init_script):
        self._send, self.keyboard = send, self
        self._context = send("browsingContext.create", type="tab")["context"]
        declaration = f"() => {{ {init_script} }}"
        send("script.addPreloadScript", functionDeclaration=declaration, contexts=[self._context])
        self._here("browsingContext.setViewport", viewport={"width": 1280, "height": 720})
        self._here("browsingContext.navigate", url=url, wait="complete")

    def close(self):
        self._here("browsingContext.close")

    def reload(self):
        self._here("browsingContext.reload", wait="complete")

    def evaluate(self, expression):
        reply = self._send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify((await ({expression})) ?? null))()",
            target={"context": self._context},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def click(self, selector):
        node = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{node}.scrollIntoView({{block: 'nearest'}})")
        box = self.evaluate(f"{node}.getBoundingClientRect()")
        x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        steps = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *steps])

    def down(self, key):
        self._act("key", [{"type": "keyDown", "value": KEY_CODES.get(key, key)}])

    def press(self, chord):
        keys = [KEY_CODES.get(key, key) for key in chord.split("+")]
        downs = [{"type": "keyDown", "value": key} for key in keys]
        self._act("key", downs + [{"type": "keyUp", "value": key} for key in reversed(keys)])

    def type(self, text):
        for letter in text:
            self.press(letter)

    def _act(self, device, actions):
        self._here(
            "input.performActions", actions=[{"type": device, "id": device, "actions": actions}]
        )

    def _here(self, method, **params):
        self._send(method, context=self._context, **params)
