"""WebDriver's pointer and keyboard, which Firefox and WebKit share."""

import json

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


class DrivenPage:
    """The few methods of Playwright's page, and of its keyboard, that the tests use.

    A browser's own class adds `evaluate`, `reload`, `close` and `_perform`.
    """

    @property
    def keyboard(self):
        return self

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
        self._perform([{"type": device, "id": device, "actions": actions}])
