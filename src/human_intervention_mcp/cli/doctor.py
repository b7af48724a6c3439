"""`doctor`: find what would keep a question from the person, or its answer from the agent."""

import math
import os
from argparse import Namespace
from collections.abc import Iterator

from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.hosts.checks import Check, check_launcher, check_margin
from human_intervention_mcp.terminal import printable


def run(options: Namespace) -> int:
    if options.mcp_timeout_sec is not None and not 0 < options.mcp_timeout_sec < math.inf:
        raise ConfigError("--mcp-timeout-sec must be a number of seconds above 0.")
    checks = list(_own_checks(options))
    for check in checks:
        print(printable(f"{check.status:<5} {check.name}: {check.detail}"))
        if check.fix:
            print(printable(f"      fix: {check.fix}"))
    return int(any(check.status == "fail" for check in checks))


def _own_checks(options: Namespace) -> Iterator[Check]:
    try:
        config = configure(options)
    except ConfigError as error:
        yield Check("fail", "config", str(error), "Correct that, and run doctor again.")
        return
    found = config.path.exists()
    yield Check("ok", "config", str(config.path) if found else f"no file at {config.path}")
    yield check_launcher(config.settings, os.environ)
    if options.mcp_timeout_sec:
        raise_limit = "Raise the host's tool timeout to {seconds} s"
        yield check_margin(config.settings, options.mcp_timeout_sec, raise_limit)
