"""Change a text in the person's own editor."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from textual.app import App

from human_intervention_mcp.config.programs import located, split_command
from human_intervention_mcp.text.line_ends import unix_newlines


def edited(app: App[Any], text: str) -> str:
    """Return whatever the editor saved, even if it then failed."""
    default = "notepad" if os.name == "nt" else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "item.txt")
        path.write_text(unix_newlines(text), "utf-8")
        with nullcontext() if app.is_headless else _terminal_lent(app):
            try:
                status = subprocess.call([*located(split_command(editor)), str(path)])
                problem = f"it exited with status {status}" if status else ""
            except (OSError, ValueError) as error:
                problem = str(error)
        if problem:
            app.notify(f"{editor}: {problem}", severity="error", markup=False)
        return path.read_text("utf-8-sig", "replace") if path.exists() else text


@contextmanager
def _terminal_lent(app: App[Any]) -> Iterator[None]:
    # Ctrl+C is meant for the editor. Not SIG_IGN, which the editor would inherit.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with app.suspend():
            yield
    finally:
        signal.signal(signal.SIGINT, before)
