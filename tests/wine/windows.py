"""The Windows that `scripts/test-wine` sets up, as tests on Linux reach it."""

import json
import os
import subprocess
from pathlib import Path, PureWindowsPath

from tests.support.agent import PATIENCE

PREFIX = Path(os.environ["WINEPREFIX"])
DRIVE = PREFIX / "drive_c"
STATE = "AppData/Local/human-intervention-mcp"  # in the user's folder
OURS = r"C:\My Tools\Scripts\human-intervention-mcp.exe"
OUR_PYTHON = r"C:\My Tools\Scripts\python.exe"
# Unlike the one above, this starts no second process.
PLAIN_PYTHON = str(PureWindowsPath("Z:", PREFIX.parent / "python/python.exe"))
# Python under Wine cannot start with a file as its stderr, and pytest's is one.
COMMAND = ["bash", "-c", 'exec wine "$0" "$@" 2> >(cat >&2)', OURS]


def on_windows(path):
    return str(PureWindowsPath("C:/", path.relative_to(DRIVE)))


def run(*command, status=0):
    """Run a Windows program with pipes, and return what it printed."""
    ran = subprocess.run(
        ["wine", *command], input="", capture_output=True, encoding="utf-8", timeout=PATIENCE
    )
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stdout


def pending():
    return json.loads(run(OURS, "pending", "--json"))


def script(path, source):
    """Write a Python script, and return the words that run it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"import json, os, sys, time\n{source}\n")
    return [PLAIN_PYTHON, on_windows(path)]


def batch_file(path, source):
    """Write a `.cmd` file that runs Python source, as npm and VS Code install their commands."""
    words = subprocess.list2cmdline(script(path.with_suffix(".py"), source))
    path.write_text(f"@{words} %*\n", newline="\r\n")
    return on_windows(path)
