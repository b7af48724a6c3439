"""Long diffs in Chromium: the time until one can be used, and the time that a key takes."""

import time
from statistics import median

from benchmarks.wire import PRODUCT, Session
from tests.support.chromium import chromium

FILE_LINES = 500
ITEM_LINES = 25_000  # more would pass the limit on one item's size
ROUNDS = 5
# From each key's arrival to the frame after it.
TIME_KEYS = """window.keyTimes = [];
addEventListener("keydown", ({ timeStamp }) => requestAnimationFrame(() =>
  setTimeout(() => keyTimes.push(performance.now() - timeStamp))), true)"""


def file_diff(number):
    pairs = FILE_LINES // 4
    hunk = "".join(
        f" def total_{n}(items):\n-    return sum(items)\n+    return round(sum(items), {n})\n \n"
        for n in range(pairs)
    )
    name = f"src/module_{number}.py"
    return f"--- a/{name}\n+++ b/{name}\n@@ -1,{pairs * 3} +1,{pairs * 3} @@\n{hunk}"


def review_of(lines):
    files = [file_diff(number) for number in range(lines // FILE_LINES)]
    step = ITEM_LINES // FILE_LINES
    items = [
        {
            "id": str(at),
            "title": "Diff",
            "language": "diff",
            "content": "".join(files[at : at + step]),
        }
        for at in range(0, len(files), step)
    ]
    return {"title": "A long diff", "items": items}


def one_round(server, browser, review):
    with browser.new_context() as window:
        page = window.new_page()
        page.add_init_script(TIME_KEYS)
        began = time.perf_counter()
        url = server.call("request_review", review)
        page.goto(url)
        page.locator(".row .num").first.dispatch_event("click")
        box = page.locator(".comment textarea").first  # the second is for a suggestion
        box.wait_for()
        usable = time.perf_counter() - began
        box.click()
        page.keyboard.type("Round it once", delay=150)
        page.keyboard.press("Escape")
        page.keyboard.type("nnp", delay=500)
        key = median(page.evaluate("keyTimes")) / 1000
    server.answer(url, status="declined")
    return usable, key


def start_seconds(command, env):
    with Session(command, env) as server:
        return server.start_seconds


def measure(env, empty_server):
    """Yield each size, and the median times of a call to an open comment box, a key, and S."""
    flags = ["--tools=review", "--browser-open=false", "--history-drafts=false"]
    with Session([PRODUCT, "mcp", *flags], env) as server, chromium() as browser:
        for lines in (5_000, 50_000):
            rounds = [
                (*one_round(server, browser, review_of(lines)), start_seconds(empty_server, env))
                for _ in range(ROUNDS)
            ]
            yield lines, *map(median, zip(*rounds, strict=True))
