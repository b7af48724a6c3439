"""The web inbox with 100 open requests from 10 servers, and one tab's stream."""

import subprocess
import time
from contextlib import ExitStack

import httpx
import psutil

from benchmarks.wire import PRODUCT, Session

IDLE_SECONDS = 20


def measure(env):
    """Return the longest of ten times from a call to its row in the stream, and the idle CPU."""
    with ExitStack() as stack:
        command = [PRODUCT, "inbox", "--web", "--inbox-port=0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        inbox = stack.enter_context(subprocess.Popen(command, env=env, text=True, **pipes))
        stack.callback(inbox.terminate)
        url = inbox.stdout.readline().strip()
        server = [PRODUCT, "mcp", "--browser-open=false"]
        servers = [stack.enter_context(Session(server, env)) for _ in range(10)]
        for number in range(100):
            ask(servers[number % 10], f"Open {number}")
        tab = stack.enter_context(httpx.stream("GET", url + "events", trust_env=False, timeout=60))
        lines, times = tab.iter_lines(), []
        for number, server in enumerate(servers):
            began = time.perf_counter()
            ask(server, f"New {number}")
            next(line for line in lines if f"New {number}" in line)
            times.append(time.perf_counter() - began)
        process = psutil.Process(inbox.pid)
        process.cpu_percent()
        time.sleep(IDLE_SECONDS)
        return max(times), process.cpu_percent()


def ask(server, title):
    server.call("ask_operator", {"question_title": title, "question_markdown": "?"})
