"""Answer through the web inbox while servers and the inbox itself are killed at random."""

import json
import random
import socket
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx

from benchmarks.wire import PRODUCT, Session, scratch_env
from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.storage.state import matching

SERVERS = 3
PATIENCE = 30


class Workstation:
    """A few servers and one web inbox, with a person who answers only through the inbox."""

    def __init__(self, home, web):
        self.env, self.web = scratch_env(home) | {"XDG_STATE_HOME": home}, web
        self.state = Path(home, APP)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.inbox, self.url = self.start_inbox()
        self.servers = [self.start_server() for _ in range(SERVERS)]
        self.expected = Counter()

    def start_inbox(self):
        command = [PRODUCT, "inbox", "--web", f"--inbox-port={self.port}", "--browser-open=false"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        inbox = subprocess.Popen(command, env=self.env, text=True, **pipes)
        return inbox, inbox.stdout.readline().strip()

    def start_server(self):
        return Session([PRODUCT, "mcp", "--browser-open=false"], self.env)

    def ask(self, server, title):
        """Ask, and return the request's address in the inbox."""
        own_url = server.call("ask_operator", {"question_title": title, "question_markdown": "?"})
        request_id = self.web.get(own_url + "document").json()["summary"]["id"]
        return f"{self.url}requests/{request_id}/"

    def kill_inbox(self):
        self.inbox.kill()
        self.inbox.communicate()
        self.inbox, url = self.start_inbox()
        assert url == self.url

    def kill_server(self, index, title):
        until(lambda: any(title in text_of(path) for path in self.drafts()))
        self.servers[index].process.kill()
        self.servers[index].process.communicate()
        self.expected[title, "killed"] += 1
        self.servers[index] = self.start_server()

    def one_request(self, title, chance):
        index = chance.randrange(SERVERS)
        page = self.ask(self.servers[index], title)
        self.web.post(page + "draft", json={"message": [title]}).raise_for_status()
        if chance.random() < 0.15:
            self.kill_inbox()
        if chance.random() < 0.15:
            self.kill_server(index, title)
            assert not self.web.post(page, data={"status": "answered", "message": "x"}).is_success
            page = self.ask(self.servers[index], title)
        assert self.web.get(page + "document").json()["entries"] == {"message": [title]}
        self.web.post(page, data={"status": "answered", "message": title}).raise_for_status()
        assert self.servers[index].reply()["structuredContent"]["message"] == title
        self.expected[title, "answered"] += 1
        until(lambda: self.history() >= self.expected)

    def drafts(self):
        return matching(self.state, "drafts/*/draft.json")

    def history(self):
        files = matching(self.state, "history*.jsonl")
        lines = [line for file in files for line in file.read_text().split("\n")[:-1]]
        return Counter((entry["question"], entry["outcome"]) for entry in map(json.loads, lines))

    def close(self):
        for process in (self.inbox, *(server.process for server in self.servers)):
            process.terminate()
            process.communicate()


def text_of(path):
    try:
        return path.read_text()
    except FileNotFoundError:
        return ""


def until(condition):
    give_up = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def soak_with_kills(calls, seed):
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as home, httpx.Client(trust_env=False, timeout=30) as web:
        station = Workstation(home, web)
        try:
            for number in range(calls):
                station.one_request(f"call {number}.", chance)
        finally:
            station.close()
        assert station.history() == station.expected
        assert not station.drafts()
    print(f"with kills: {dict(Counter(outcome for _, outcome in station.expected))}")
