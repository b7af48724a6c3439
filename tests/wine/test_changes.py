"""`review --changes` on Windows.

The git is Linux's. A git.exe passes each command to it, and drive C is translated both ways.
"""

import json
import os
import pickle
import subprocess
import threading
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer

import pytest

from tests.support.agent import PATIENCE, line_with, process, text_of, web
from tests.support.repository import Repository
from tests.support.reviewing import APPROVE
from tests.wine.windows import COMMAND, DRIVE, OUR_PYTHON, batch_file, on_windows, run

REVIEW = ("review", "--changes", "--browser-open=false")
RELAY = """
import os, pickle, socket, sys
def main():
    with socket.create_connection({address}) as link, link.makefile("rwb") as stream:
        pickle.dump([sys.argv[1:], os.getcwd(), dict(os.environ), sys.stdin.buffer.read()], stream)
        stream.flush()
        status, printed, complaint = pickle.load(stream)
    sys.stdout.buffer.write(printed)
    sys.stderr.buffer.write(complaint)
    return status
"""
MAKING_AN_EXE = """
import sys
from pip._vendor.distlib.scripts import ScriptMaker
ScriptMaker(None, sys.argv[1]).make("git = relay:main")
"""


def on_linux(text):
    return str(DRIVE / text[3:].replace("\\", "/")) if text.startswith("C:\\") else text


class Git(StreamRequestHandler):
    def handle(self):
        arguments, directory, env, given = pickle.load(self.rfile)
        env = {name: on_linux(value) for name, value in env.items() if name.startswith("GIT_")}
        alternates = Path(env.get("GIT_DIR", "none"), "objects/info/alternates")
        if alternates.exists():
            alternates.write_text(alternates.read_text().replace("C:/", f"{DRIVE}/"))
        done = subprocess.run(
            ["git", *arguments],
            cwd=on_linux(directory),
            env=os.environ | env,
            input=given,
            capture_output=True,
        )
        printed = done.stdout.replace(bytes(DRIVE), b"C:")
        pickle.dump([done.returncode, printed, done.stderr], self.wfile)


@pytest.fixture
def git(stack, tools, monkeypatch):
    server = stack.enter_context(TCPServer(("127.0.0.1", 0), Git))
    threading.Thread(target=server.serve_forever).start()
    stack.callback(server.shutdown)
    (tools / "relay.py").write_text(RELAY.format(address=server.server_address))
    run(OUR_PYTHON, "-c", MAKING_AN_EXE, on_windows(tools))
    monkeypatch.setenv("PYTHONPATH", on_windows(tools))


def test_changes_with_windows_line_ends_are_reviewed(git, project):
    repository = Repository.create(project, {"src/größe ✓.py": "same = 1\nold = 2\n"})
    repository.git("config", "core.autocrlf", "true")
    repository.write({"src/größe ✓.py": "same = 1\r\nnew = '✓'\r\n", "added.txt": "fresh\r\n"})
    with process(*REVIEW, "--json", command=COMMAND) as review:
        url = line_with(review.stderr, "http://").split()[-1]
        page = text_of(web.get(url))
        assert all(text in page for text in ("größe ✓.py", "added.txt", "old", "fresh"))
        assert page.count("same") == 1  # its line end alone is no change
        answer = {"status": "reviewed", "message": "fine ✓", **APPROVE}
        assert web.post(url, data=answer).status_code == 200
        result = json.loads(review.communicate(timeout=PATIENCE)[0])
    assert (result["decisions"][0]["action"], result["message"]) == ("approve", "fine ✓")
    assert not list(DRIVE.glob("users/**/human-intervention-changes-*"))


def test_a_batch_file_is_not_taken_for_git(tools, project):
    batch_file(tools / "git.cmd", "open('ran', 'w')")
    with process(*REVIEW, command=COMMAND) as review:
        assert "git was not found" in review.communicate(timeout=PATIENCE)[1]
    assert not (project / "ran").exists()
