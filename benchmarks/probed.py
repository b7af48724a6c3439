"""The product's command line, which on SIGUSR1 also writes how many asyncio tasks it has."""

import asyncio
import signal
import sys
from pathlib import Path

from human_intervention_mcp.cli import main


def report(*_):
    Path("tasks.partial").write_text(str(len(asyncio.all_tasks())))
    Path("tasks.partial").replace("tasks")


signal.signal(signal.SIGUSR1, report)
sys.exit(main())
