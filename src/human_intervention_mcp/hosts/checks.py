"""Checks that hold for any host."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from human_intervention_mcp.channels.launcher import find_launcher
from human_intervention_mcp.config.settings import Settings

SPARE_SECONDS = 30


@dataclass(frozen=True)
class Check:
    status: Literal["ok", "warn", "fail"]
    name: str
    detail: str
    fix: str = ""


def expect(
    holds: bool,
    name: str,
    if_so: str,
    if_not: str,
    fix: str,
    otherwise: Literal["warn", "fail"] = "fail",
) -> Check:
    return Check("ok", name, if_so) if holds else Check(otherwise, name, if_not, fix)


def check_launcher(settings: Settings, env: Mapping[str, str]) -> Check:
    browser = settings.browser
    if not browser.open:
        return Check("ok", "launcher", "browser.open is false, so pages are only announced")
    launcher = find_launcher(browser.command, env)
    if launcher and not launcher.lacks_display:
        return Check("ok", "launcher", f"{launcher.command[0]} (from {launcher.source})")
    if browser.command:
        detail = f"browser.command names {browser.command[0]}, which was not found"
        return Check("fail", "launcher", detail, "Give browser.command the program's full path.")
    detail = "there is no display for xdg-open" if launcher else "no browser launcher was found"
    fix = (
        "Set browser.command or $BROWSER. With no desktop, set browser.open = false and "
        "browser.port, and forward that port."
    )
    here = find_launcher(None)
    if here and not here.lacks_display:
        fix = "It works in this shell: have the host forward DISPLAY, BROWSER and the like."
        return Check("fail", "launcher", f"{detail} under the host's environment", fix)
    return Check("warn" if launcher else "fail", "launcher", detail, fix)


def check_margin(settings: Settings, host_seconds: float, raise_limit: str) -> Check:
    """Compare the host's limit with ours. `raise_limit` says how, with {seconds} and {ms}."""
    allowed, told = settings.server.response_timeout_seconds, settings.server.host_timeout_seconds
    limit = f"the host gives up after {host_seconds:g} s"
    if told and told <= host_seconds and not 0 < allowed < told:
        return Check("ok", "timeout", f"{limit}; calls return pending before that, and rejoin")
    if told and told > host_seconds:
        detail = f"{limit}, but server.host_timeout_seconds promises {told:g} s"
        fix = raise_limit.format(seconds=round(told), ms=round(told * 1000))
        return Check("fail", "timeout", detail, f"{fix}, or lower --host-timeout-seconds to match.")
    rejoin = f"pass --host-timeout-seconds {host_seconds:g}"
    if not allowed:
        detail = f"{limit}, but server.response_timeout_seconds sets no limit"
        return Check("fail", "timeout", detail, f"Set a response timeout, or {rejoin}.")
    detail = f"{limit}; the person has {allowed:g} s"
    if host_seconds - allowed >= SPARE_SECONDS:
        return Check("ok", "timeout", detail)
    wanted = round(allowed) + 2 * SPARE_SECONDS
    fix = raise_limit.format(seconds=wanted, ms=wanted * 1000)
    fix += ", or lower server.response_timeout_seconds"
    if host_seconds > allowed:
        return Check("warn", "timeout", f"{detail}: under {SPARE_SECONDS} s to spare", f"{fix}.")
    return Check("fail", "timeout", detail, f"{fix}, or {rejoin}.")
