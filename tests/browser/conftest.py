from contextlib import closing

import pytest

from tests.support.hands import SKIP_THE_HOLD
from tests.support.webkit import WebKitPage, webkit


@pytest.fixture(scope="module")
def webkit_browser():
    with webkit() as browser:
        yield browser


@pytest.fixture
def webkit_page(webkit_browser, stack):
    """Open a URL in WebKit, as `visit` does in Chromium. A script error fails the test."""

    def open_page(url, script="", **options):
        page = WebKitPage(webkit_browser, url, f"{SKIP_THE_HOLD} skip(); {script}", **options)
        return stack.enter_context(closing(page))

    return open_page
