"""The hardest inputs that we know of, each in a server of its own while other work goes on."""

import json
import queue
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil
from PIL import Image

from benchmarks.wire import PRODUCT, Session, fetch

FLAGS = ["--browser-open=false", "--tools=core,review,questions", "--max-input-fields=50"]
QUESTION = {"question_title": "Which?", "question_markdown": "Say which."}
PATIENCE_SECONDS = 60
LONGEST_DELAY_SECONDS = 1


@dataclass
class Case:
    name: str
    tool: str
    arguments: dict
    megabytes: int = 250  # the caps
    seconds: float = 5
    copies: int = 1
    is_refused: bool = False
    entries: dict = field(default_factory=lambda: {"status": "declined"})


def cases(folder):
    def asking(name, arguments, **rest):
        return Case(name, "ask_operator", QUESTION | arguments, **rest)

    def picture(name, size):
        path = Path(folder, name)
        Image.linear_gradient("L").resize(size).convert("RGB").save(path)
        return {"screenshot": {"path": str(path)}}

    def fields(patterns):
        return [
            {"id": f"f{n}", "label": "F", "type": "text", "pattern": text}
            for n, text in enumerate(patterns)
        ]

    def reviewing(name, content, language, **rest):
        items = [
            {"id": str(n), "title": "T", "language": language, "content": content} for n in range(5)
        ]
        return Case(name, "request_review", {"title": "Review", "items": items}, **rest)

    def questionnaire(name, options, **rest):
        follow_ups = [{"id": str(n), "label": "Why?"} for n in range(10)]
        choices = [{"label": str(n), "followup_fields": follow_ups} for n in range(options)]
        question = {"type": "single_choice", "title": "Which?", "options": choices}
        return Case(name, "hitl_ask", {"title": "T", "questions": [question] * 3}, **rest)

    fence = "```c\nint a" + "\n" * 45_000 + "!\n```"
    yield asking("A `c` fence with 45,000 blank lines", {"question_markdown": fence})
    yield asking("`![` 25,000 times", {"question_markdown": "![" * 25_000}, seconds=15)
    patterns = [r"^[\w.-]{1,253}$", *(rf"^\w{{1,{150 + n}}}$" for n in range(49))]
    yield asking("Fifty patterns like `^\\w{1,150}$`", {"input_fields": fields(patterns)})
    yield asking("A 48 MP JPEG", picture("photo.jpg", (8000, 6000)))
    scan = picture("scan.png", (10_000, 7_900))
    yield asking("Two 79 MP PNGs at once", scan, copies=2, megabytes=700, seconds=15)
    yield asking("5 million line ends of output", {"terminal_output": "x" + "\n" * 4_999_999})
    yield reviewing(
        "A review of 5 million zero-width characters", "\u200b" * 1_000_000, "text", megabytes=350
    )
    yield questionnaire("18,900 follow-ups", 630, seconds=15, entries={"status": "cancel"})
    yield questionnaire("21,000 follow-ups, refused", 700, is_refused=True)
    yield asking(
        "An answer of 2 million characters",
        {},
        entries={"status": "answered", "message": "é " * 1_000_000},
    )


class SharedSession(Session):
    """A server that several threads call at once."""

    def __init__(self, command, env):
        super().__init__(command, env)
        self._browser = httpx.Client(trust_env=False, timeout=PATIENCE_SECONDS)
        self._writing = threading.Lock()
        self._messages = defaultdict(queue.Queue)
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def __exit__(self, *exception):
        self._browser.close()
        self.process.kill()
        self._reader.join()
        super().__exit__(*exception)

    def _read(self):
        for line in self.process.stdout:
            message = json.loads(line)
            number = message.get("id") or message["params"].get("progressToken")
            self._messages[number].put(message)

    def start(self, tool, arguments):
        """Return a call's number and its page's URL, which is None if the call was refused."""
        number = next(self._numbers)
        params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": number}}
        message = self.exchange(number, "tools/call", params)
        return number, message["params"]["message"].split()[-1] if "params" in message else None

    def exchange(self, number, method, params):
        messages = self._messages[number]
        with self._writing:
            self._send(id=number, method=method, params=params)
        return messages.get(timeout=PATIENCE_SECONDS)

    def finish(self, number, url, entries):
        parts = {name: (None, text) for name, text in entries.items()}  # as browsers send a form
        self._browser.post(url, files=parts).raise_for_status()
        while "id" not in self._messages[number].get(timeout=PATIENCE_SECONDS):
            pass


def run(case, env):
    """Return the seconds to the page or the refusal, the peak megabytes, and the longest delay."""

    def call():
        began = time.perf_counter()
        number, url = server.start(case.tool, case.arguments)
        assert (url is None) == case.is_refused, case.name
        if url:
            fetch(url)
        seconds = time.perf_counter() - began
        if url:
            server.finish(number, url, case.entries)
        return seconds

    with SharedSession([PRODUCT, "mcp", *FLAGS], env) as server, ThreadPoolExecutor() as pool:
        others = [server.start("ask_operator", QUESTION) for _ in range(20)]
        process = psutil.Process(server.process.pid)
        calls = [pool.submit(call) for _ in range(case.copies)]
        delays, children, due = [0], 0, 0
        while not all(call.done() for call in calls):
            began = time.perf_counter()
            if others and began > due:
                server.finish(*others.pop(), {"status": "declined"})
                due = began + 0.3
            else:
                server.exchange(next(server._numbers), "ping", {})
            delays.append(time.perf_counter() - began)
            children = max(children, sum(map(peak_bytes, process.children())))
            time.sleep(0.02)
        megabytes = (peak_bytes(process) + children) / 1e6
        return max(call.result() for call in calls), megabytes, max(delays)


def peak_bytes(process):
    try:
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024
    except (OSError, IndexError):  # it has ended
        return 0
