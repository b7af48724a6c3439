"""The hardest inputs that we know of, each in a server of its own while other work goes on."""

import json
import queue
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
from PIL import Image

from benchmarks.wire import PRODUCT, Session, fetch

FLAGS = [
    "--browser-open=false",
    "--tools=core,review,questions,hitl_confirm",
    "--max-input-fields=50",
]
QUESTION = {"question_title": "Which?", "question_markdown": "Say which."}
DECLINE = {"status": "declined"}
PATIENCE_SECONDS = 60
LONGEST_DELAY_SECONDS = 1


@dataclass
class Case:
    name: str
    work: Callable  # given the server; returns the seconds that it took
    seconds: float = 5  # the caps
    megabytes: int = 250
    copies: int = 1
    other_answers: int = 20


def showing(tool, arguments, **entries):
    """Return work that is timed up to its page, and then answered."""

    def work(server):
        began = time.perf_counter()
        number, url = server.start(tool, arguments)
        fetch(url)
        seconds = time.perf_counter() - began
        server.finish(number, url, entries or DECLINE)
        return seconds

    return work


def asking(**arguments):
    return showing("ask_operator", QUESTION | arguments)


def picture(path, size):
    Image.linear_gradient("L").resize(size).convert("RGB").save(path)
    return str(path)


def questionnaire(follow_ups):
    fields = [{"id": str(n), "label": "Why?"} for n in range(10)]
    options = [{"label": str(n), "followup_fields": fields} for n in range(follow_ups // 30)]
    question = {"type": "single_choice", "title": "Which?", "options": options}
    return {"title": "T", "questions": [question] * 3}


def long_answer(server):
    """Return the time from sending it to the tool's result."""
    number, url = server.start("ask_operator", QUESTION)
    began = time.perf_counter()
    server.finish(number, url, {"status": "answered", "message": "é " * 1_000_000})
    return time.perf_counter() - began


def too_many_follow_ups(server):
    began = time.perf_counter()
    assert server.start("hitl_ask", questionnaire(21_000))[1] is None
    return time.perf_counter() - began


def posts_at_the_deadline(server):
    """Each is replied to, unless the port has closed. Return the time of the slowest."""
    times, resets = [], 0
    for early in range(30):
        url = server.start("hitl_confirm", {"message": "Go?", "timeout_seconds": 0.1})[1]
        time.sleep(0.1 - early / 1000)
        began = time.perf_counter()
        try:
            assert server.post(url, {"status": "accept"}).status_code in (200, 409)
        except httpx.ConnectError:
            pass
        except (httpx.RemoteProtocolError, httpx.ReadError):
            resets += 1
        times.append(time.perf_counter() - began)
    # The kernel resets whoever connects in the microseconds between the last accept and the close.
    assert resets <= 2
    return max(times)


def no_descriptors(server):
    """Return the time to answer once there are descriptors again."""
    number, url = server.start("ask_operator", QUESTION)
    fetch(url)
    process = psutil.Process(server.process.pid)
    process.rlimit(psutil.RLIMIT_NOFILE, (process.num_fds() + 10,) * 2)
    with ExitStack() as idle:
        for _ in range(50):
            idle.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
        time.sleep(5)
    began = time.perf_counter()
    server.finish(number, url, DECLINE)
    return time.perf_counter() - began


def cases(folder):
    fence = "```c\nint a" + "\n" * 45_000 + "!\n```"
    yield Case("A `c` fence with 45,000 blank lines", asking(question_markdown=fence))
    yield Case("`![` 25,000 times", asking(question_markdown="![" * 25_000), seconds=15)
    head = "|a" * 188 + "\n" + "|-" * 188 + "\n"
    tables = (head + "x\n" * 275 + "\n") * 38
    yield Case("38 tables of 50,000 empty cells", asking(question_markdown=tables), seconds=15)
    patterns = [r"^[\w.-]{1,253}$", *(rf"^\w{{1,{150 + n}}}$" for n in range(49))]
    fields = [{"id": text, "label": "F", "type": "text", "pattern": text} for text in patterns]
    yield Case(r"Fifty patterns like `^\w{1,150}$`", asking(input_fields=fields))
    yield Case("A 48 MP JPEG", asking(screenshot=picture(Path(folder, "a.jpg"), (8000, 6000))))
    scan = asking(screenshot=picture(Path(folder, "a.png"), (10_000, 7_900)))
    yield Case("Two 79 MP PNGs at once", scan, seconds=15, megabytes=700, copies=2)
    yield Case("5 million line ends of output", asking(terminal_output="x" + "\n" * 4_999_999))
    items = [{"id": str(n), "title": "T", "content": "\u200b" * 1_000_000} for n in range(5)]
    review = showing("request_review", {"title": "Review", "items": items})
    yield Case("A review of 5 million zero-width characters", review, megabytes=350)
    largest = showing("hitl_ask", questionnaire(18_900), status="cancel")
    yield Case("18,900 follow-ups", largest, seconds=15)
    yield Case("21,000 follow-ups, refused", too_many_follow_ups)
    yield Case("An answer of 2 million characters", long_answer)
    yield Case("POSTs within 30 ms of the deadline", posts_at_the_deadline, seconds=1)
    yield Case("No descriptors for 5 s", no_descriptors, seconds=2, other_answers=0)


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

    def ping(self):
        self.exchange(next(self._numbers), "ping", {})

    def post(self, url, entries):
        parts = {name: (None, text) for name, text in entries.items()}  # as browsers send a form
        return self._browser.post(url, files=parts)

    def finish(self, number, url, entries):
        self.post(url, entries).raise_for_status()
        while "id" not in self._messages[number].get(timeout=PATIENCE_SECONDS):
            pass


def run(case, env):
    """Return the work's seconds, the peak megabytes, and the longest delay to anything else."""
    command = [PRODUCT, "mcp", *FLAGS]
    with SharedSession(command, env) as server, ThreadPoolExecutor(case.copies) as pool:
        others = [server.start("ask_operator", QUESTION) for _ in range(case.other_answers)]
        server.ping()
        process = psutil.Process(server.process.pid)
        calls = [pool.submit(case.work, server) for _ in range(case.copies)]
        delays, children, due = [0], 0, 0
        while not all(call.done() for call in calls):
            began = time.perf_counter()
            if others and began > due:
                server.finish(*others.pop(), DECLINE)
                due = began + 0.3
            else:
                server.ping()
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
