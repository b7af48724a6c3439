import json

import pytest

from tests.support.agent import in_process


@pytest.fixture
def session(portal):
    """A server that has finished its writing once it is closed."""
    return lambda **settings: portal.wrap_async_context_manager(in_process(portal, **settings))


@pytest.fixture
def history(cli):
    return lambda: json.loads(cli("history", "--json").out)
