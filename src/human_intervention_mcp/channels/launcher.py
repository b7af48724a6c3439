"""Open a URL in the person's browser, without ever waiting for the browser.

`webbrowser` will not do: it blocks on text browsers, and reports failed launches as successes.
"""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from human_intervention_mcp.config.kinds import split_command

_TEXT_BROWSERS = {"lynx", "w3m", "links", "links2", "elinks", "www-browser"}
_WINDOWS_OPENER = ("rundll32.exe", "url.dll,FileProtocolHandler")  # unlike `start`, no shell
_WSL_OPENERS = (
    ("wslview",),
    _WINDOWS_OPENER,
    ("/mnt/c/Windows/System32/rundll32.exe", _WINDOWS_OPENER[1]),
    ("explorer.exe",),
)
_DESKTOP_OPENERS = (
    ("xdg-open",),
    ("gio", "open"),
    ("x-www-browser",),
    ("firefox",),
    ("google-chrome",),
    ("chromium",),
)

# Launchers that outlived their watch, such as a browser's first window. Kept to be reaped.
_running: list[subprocess.Popen[bytes]] = []


@dataclass(frozen=True)
class Launcher:
    command: tuple[str, ...]
    source: str
    lacks_display: bool = False  # still worth a try: a portal or a shim may be behind it

    def arguments(self, url: str) -> list[str]:
        filled = [part.replace("%s", url).replace("{url}", url) for part in self.command]
        return filled if filled != list(self.command) else [*filled, url]


def find_launcher(
    configured: Sequence[str] | None,
    env: Mapping[str, str] = os.environ,
    platform: str = sys.platform,
) -> Launcher | None:
    """Return what would open a page under this environment."""
    if configured:
        candidates = [Launcher(tuple(configured), "browser.command")]
    else:
        candidates = [*_from_browser_variable(env), *_system_launchers(env, platform)]
    for launcher in candidates:
        program = shutil.which(launcher.command[0], path=env.get("PATH", os.defpath))
        if program:
            command = (program, *launcher.command[1:])
            return Launcher(command, launcher.source, launcher.lacks_display)
    return None


def _from_browser_variable(env: Mapping[str, str]) -> Iterator[Launcher]:
    for entry in env.get("BROWSER", "").split(os.pathsep):
        try:
            command = [entry] if os.path.isfile(entry) else split_command(entry)
        except ValueError:  # unbalanced quotes
            continue
        if command and os.path.basename(command[0]) not in _TEXT_BROWSERS:
            yield Launcher(tuple(command), "$BROWSER")


def _system_launchers(env: Mapping[str, str], platform: str) -> Iterator[Launcher]:
    if platform == "win32":
        yield Launcher(_WINDOWS_OPENER, "Windows")
    elif platform == "darwin":
        yield Launcher(("open",), "macOS")
    else:
        if env.get("WSL_DISTRO_NAME") or env.get("WSL_INTEROP"):
            yield from (Launcher(command, "WSL") for command in _WSL_OPENERS)
        if env.get("DISPLAY") or env.get("WAYLAND_DISPLAY"):
            yield from (Launcher(command, "the desktop") for command in _DESKTOP_OPENERS)
        yield Launcher(("xdg-open",), "the system", lacks_display=True)


async def launch(launcher: Launcher | None, url: str, seconds: float = 10) -> str | None:
    """Start the launcher and watch it briefly. Return what went wrong, if anything did."""
    if launcher is None:
        return "no browser launcher was found (see browser.command)"
    name = os.path.basename(launcher.command[0])
    try:
        process = _start(launcher, url)
    except OSError as error:
        return f"{name} could not be started ({error.strerror})"
    # Polled, because asyncio kills a child that it owns when the loop closes.
    waited = 0.0
    pause = 0.02
    while process.poll() is None and waited < seconds:
        await asyncio.sleep(pause)
        waited += pause
        pause = min(1, pause * 2)
    if process.returncode and name != "explorer.exe":  # which exits with 1 on success too
        return f"{name} exited with status {process.returncode}"
    return "there is no display" if launcher.lacks_display else None


def _start(launcher: Launcher, url: str) -> subprocess.Popen[bytes]:
    """Start the launcher detached from our streams and from our signals."""
    reap()
    process = subprocess.Popen(
        launcher.arguments(url),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    _running.append(process)
    return process


def reap() -> None:
    _running[:] = [process for process in _running if process.poll() is None]
