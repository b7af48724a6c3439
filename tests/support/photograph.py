"""The program behind `scripts/gallery`."""

import logging
import os
import shutil
import sys
import tempfile
from html import escape
from itertools import product
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from tests.support.agent import in_process
from tests.support.chromium import chromium
from tests.support.gallery import SCENES, SETTINGS

GALLERY = Path("gallery")
IN_DOCS = {"question-light-1280.png": "question.png", "split-diff-light-1280.png": "review.png"}


def photograph(browser, portal, name, scheme, width):
    connection = in_process(portal, **SETTINGS)
    with (
        portal.wrap_async_context_manager(connection) as agent,
        browser.new_context(
            color_scheme=scheme, viewport={"width": width, "height": 700}
        ) as window,
    ):

        def visit(url):
            page = window.new_page()
            page.goto(url)
            return page

        page = SCENES[name](agent, visit)
        # A window as tall as the page, so that the sticky bars are where they come to rest.
        height = page.evaluate("document.documentElement.scrollHeight")
        page.set_viewport_size({"width": width, "height": height})
        page.screenshot(path=GALLERY / f"{name}-{scheme}-{width}.png", animations="disabled")


def main(names):
    logging.disable(logging.WARNING)
    GALLERY.mkdir(exist_ok=True)
    with chromium() as browser, start_blocking_portal() as portal:
        for shot in product(names or SCENES, ("light", "dark"), (1280, 375)):
            with tempfile.TemporaryDirectory() as home:  # or one shot's draft shows in the next
                os.environ.update(HOME=home, XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
                photograph(browser, portal, *shot)
    shots = sorted(path.name for path in GALLERY.glob("*.png"))
    figures = (f'<h2>{escape(shot)}</h2><img src="{escape(shot)}" alt="">' for shot in shots)
    (GALLERY / "index.html").write_text("\n".join(figures))
    for shot in IN_DOCS.keys() & shots:
        shutil.copy(GALLERY / shot, Path("docs/images", IN_DOCS[shot]))
    print(GALLERY / "index.html")


if __name__ == "__main__":
    main(sys.argv[1:])
