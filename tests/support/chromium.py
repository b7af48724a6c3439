"""The real browser."""

import os
import shutil
import tempfile
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# The headless shell draws no browser window, so a page costs a third as much.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@contextmanager
def chromium():
    """Launch the Chromium on PATH, else Playwright's own, with a scratch home."""
    found = filter(None, map(shutil.which, PROGRAMS))
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home:
        browser = playwright.chromium.launch(
            executable_path=next(found, None),
            args=["--disable-quic", "--disable-gpu", "--disable-smooth-scrolling"],
            env={"HOME": home, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"},
        )
        yield browser
        browser.close()
