"""mcp-feedback-enhanced, the best-known peer, in an environment of its own."""

import socket
import subprocess
import time
import venv
from pathlib import Path

from benchmarks.wire import Session, fetch

PACKAGE = "mcp-feedback-enhanced"
FOLDER = Path(".venv-peer").absolute()
# By default it can kill a process that is on its port, and it checks for updates.
SAFE = {"MCP_WEB_HOST": "127.0.0.1", "MCP_WEB_PORT": "0", "FASTMCP_CHECK_FOR_UPDATES": "off"}


def install():
    """Install it if need be, and return its version."""
    python = FOLDER / "bin/python"
    if not (FOLDER / "bin" / PACKAGE).exists():
        venv.create(FOLDER, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PACKAGE], check=True)
    source = f"from importlib.metadata import version; print(version('{PACKAGE}'))"
    return subprocess.check_output([python, "-c", source], text=True).strip()


def measure(env):
    """Return the seconds to tools/list, and from a first call to its page."""
    with socket.socket(type=socket.SOCK_DGRAM) as mailbox:
        mailbox.bind(("127.0.0.1", 0))
        mailbox.settimeout(60)
        # It tells only the browser its URL, so the browser passes that on.
        browser = Path(env["HOME"], "browser")
        browser.write_text(
            f'#!/bin/bash\nprintf %s "$1" >/dev/udp/127.0.0.1/{mailbox.getsockname()[1]}\n'
        )
        browser.chmod(0o755)
        with Session([FOLDER / "bin" / PACKAGE], env | SAFE | {"BROWSER": str(browser)}) as peer:
            time.sleep(0.5)
            began = time.perf_counter()
            arguments = {"project_directory": env["HOME"], "summary": "Which one?"}
            peer.request("tools/call", name="interactive_feedback", arguments=arguments)
            fetch(mailbox.recv(4096).decode())
            seconds = time.perf_counter() - began
            peer.process.kill()
            return peer.start_seconds, seconds
