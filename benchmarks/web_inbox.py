"""The web inbox: with 100 open requests from 10 servers, and over a slow link."""

import re
import subprocess
import time
from contextlib import ExitStack
from statistics import median

import httpx
import psutil
from anyio.from_thread import start_blocking_portal

from benchmarks.wire import PRODUCT, Session
from tests.support.chromium import chromium
from tests.support.slow_link import slow_link

IDLE_SECONDS = 20
ROUND_TRIP_SECONDS = 0.4
PAGES = 6


def measure(env):
    """Return the longest of ten times from a call to its row in the stream, and the idle CPU."""
    with ExitStack() as stack:
        inbox, url = start_inbox(stack, env)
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


def page_round_trips(env):
    """Return how many round trips a request's page takes to be usable: at first, and afterwards."""
    with ExitStack() as stack:
        _, url = start_inbox(stack, env)
        server = stack.enter_context(Session([PRODUCT, "mcp", "--browser-open=false"], env))
        for number in range(PAGES):
            ask(server, f"Page {number}")
        portal = stack.enter_context(start_blocking_portal())
        link = stack.enter_context(portal.wrap_async_context_manager(slow_link(ROUND_TRIP_SECONDS)))
        page = stack.enter_context(chromium()).new_page()
        trips = []
        for address in re.findall(r'href="(requests/\w+/)"', httpx.get(url, trust_env=False).text):
            page.goto(link.to(url) + address)
            loaded = page.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd")
            trips.append(loaded / 1000 / ROUND_TRIP_SECONDS)
        return trips[0], median(trips[1:])


def start_inbox(stack, env):
    command = [PRODUCT, "inbox", "--web", "--inbox-port=0", "--browser-open=false"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    inbox = stack.enter_context(subprocess.Popen(command, env=env, text=True, **pipes))
    stack.callback(inbox.terminate)
    return inbox, inbox.stdout.readline().strip()


def ask(server, title):
    server.call("ask_operator", {"question_title": title, "question_markdown": "?"})
