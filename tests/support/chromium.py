"""The real browser."""

import os
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from playwright.sync_api import sync_playwright

from tests.support.programs import find_program

# The headless shell draws no browser window, so a page costs a third as much.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Playwright keeps its browsers under the real home, which each test replaces with a scratch one.
_REAL_ENVIRONMENT = dict(os.environ)


@contextmanager
def chromium():
    """Launch the Chromium on PATH, else Playwright's own, with a scratch home."""
    with ExitStack() as stack:
        with patch.dict(os.environ, _REAL_ENVIRONMENT, clear=True):
            playwright = stack.enter_context(sync_playwright())
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        scratch = {"HOME": home, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        browser = playwright.chromium.launch(
            executable_path=find_program(*PROGRAMS),
            args=["--disable-quic", "--disable-gpu", "--disable-smooth-scrolling"],
            env=None if sys.platform == "win32" else scratch,  # Windows needs its own variables
        )
        yield browser
        browser.close()


def has_chromium():
    """Playwright's own is started once, because it can be there without its system libraries."""
    if find_program(*PROGRAMS):
        return True
    try:
        with chromium():
            return True
    except Exception:  # which is all that Playwright raises if its own Node.js does not start
        return False


if __name__ == "__main__":  # scripts/test asks
    sys.exit(not has_chromium())
