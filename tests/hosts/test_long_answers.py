"""A long answer arrives whole on each real host, or the person is told before it is sent."""

import re

import pytest
from playwright.sync_api import expect

from human_intervention_mcp.config.hosts import HOSTS
from tests.hosts.person import answer, heard
from tests.support.agent import QUESTION
from tests.support.samples import saved

CUTTING_HOSTS = ("gemini-cli", "opencode")


def numbered(length):
    """Return text in which no part repeats, so that a cut anywhere shows."""
    return "".join(f"w{n:08}." for n in range(length // 10))


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_long_answer_arrives_whole(cli, run_host, visit, host):
    cli("install", host)
    model, url = run_host(host, "ask_operator", QUESTION)
    answer(visit(url), numbered(70_000))
    assert numbered(70_000) in heard(model)


def test_opencode_passes_a_long_answer_once_its_limit_is_raised(cli, run_host, visit, home):
    saved(home / ".config/opencode/opencode.jsonc", {"tool_output": {"max_bytes": 200_000}})
    cli("install", "opencode", "--host-answer-bytes", 200_000)
    model, url = run_host("opencode", "ask_operator", QUESTION)
    answer(visit(url), numbered(70_000))
    assert numbered(70_000) in heard(model)


@pytest.mark.parametrize("host", CUTTING_HOSTS)
def test_the_page_warns_of_a_cut_and_an_answer_just_short_of_it_is_whole(
    cli, run_host, visit, host
):
    title, limit = HOSTS[host].title, HOSTS[host].uncut_bytes
    cli("install", host)
    model, url = run_host(host, "ask_operator", QUESTION)
    page = visit(url)
    answer(page, numbered(70_000))
    expect(page.locator("body")).to_contain_text(f"{title} may cut an answer of over {limit:,}")
    answer(page, numbered(limit - 600))
    assert numbered(limit - 600) in heard(model)


@pytest.mark.parametrize("host", CUTTING_HOSTS)
def test_control_an_answer_just_past_the_limit_is_cut(cli, run_host, visit, host):
    limit = HOSTS[host].uncut_bytes
    cli("install", host, "--host-answer-bytes", 800_000)  # so that the page does not warn
    model, url = run_host(host, "ask_operator", QUESTION)
    answer(visit(url), numbered(limit))
    assert re.search("Output too large|output was truncated", heard(model))
    assert numbered(limit) not in heard(model)
    assert (numbered(100) in heard(model)) == (host == "gemini-cli")  # OpenCode keeps none of it
