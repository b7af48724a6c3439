"""What `install` wrote for each host's hooks, run by a Windows process that plays the host."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.support.agent import PATIENCE, eventually, is_listening, process, text_of, web
from tests.support.samples import saved
from tests.wine.windows import OURS, STATE, on_windows, pending, run, script

# It gives a hook Windows' own pipes, and outlives it. The words come in a file, since a process
# with our command in its own would be taken for a launcher.
HOST = """
import subprocess, threading
pipe = subprocess.PIPE
hook = subprocess.Popen(json.load(open(sys.argv[1])), stdin=pipe, stdout=pipe, bufsize=0)
def pass_on():
    for line in hook.stdout:
        os.write(1, line)
    os.write(1, json.dumps({"status": hook.wait()}).encode() + b"\\n")
threading.Thread(target=pass_on, daemon=True).start()
for line in sys.stdin.buffer:
    if line == b"close\\n":
        hook.stdin.close()
    elif line == b"kill\\n":
        hook.kill()
    else:
        hook.stdin.write(line)
"""
SUCCESS = {"status": 0}
PERMISSION = {"tool_name": "Bash", "tool_input": {"command": "echo ✓"}}


class Hook:
    def __init__(self, host):
        self.host = host

    def tell(self, message):
        line = message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)
        print(line, file=self.host.stdin, flush=True)

    def printed(self):
        """Return the hook's next line or, once it has ended, its status."""
        return json.loads(self.host.stdout.readline())


@pytest.fixture
def start(stack, tools, project):
    host = script(tools / "host.py", HOST)

    def start(words, event, **payload):
        given = saved(tools / f"{len(list(tools.iterdir()))}.json", json.dumps(words))
        hook = Hook(stack.enter_context(process(on_windows(given), command=["wine", *host])))
        hook.tell({"hook_event_name": event, "cwd": on_windows(project), **payload})
        return hook

    return start


@pytest.fixture
def installed(profile, start):
    """Install a host's hooks, and return what runs the one for an event."""

    def installed(host, settings):
        run(OURS, "install", host, "--hooks", "all", "--browser-open=false")
        hooks = json.loads((profile / settings).read_text())["hooks"]

        def fire(event, **payload):
            line = hooks[event][0]["hooks"][0]["command"].removesuffix(" 2>$null")
            hook = start(shlex.split(line), event, session_id="one", **payload)
            hook.tell("close")
            return hook

        return fire

    return installed


@pytest.fixture
def claude(installed):
    return installed("claude-code", ".claude/settings.json")


def test_claude_code_is_allowed_a_command_on_its_page(claude, visit):
    hook = claude("PermissionRequest", **PERMISSION)
    [request] = eventually(pending)
    page = visit(request["url"])
    assert "echo ✓" in page.inner_text("main")
    page.locator("button[value=allow]").click()
    assert hook.printed()["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
    assert hook.printed() == SUCCESS


@pytest.mark.parametrize("killed", ["hook", "host"])
def test_a_page_goes_when_nobody_waits_for_its_answer(claude, killed):
    hook = claude("PermissionRequest", **PERMISSION)
    [request] = eventually(pending)
    with web.stream("GET", request["url"] + "events") as events:
        hook.tell("kill") if killed == "hook" else hook.host.kill()
        eventually(lambda: not is_listening(request["url"]))
        assert "The agent stopped waiting" in events.read().decode()


def test_a_reply_reaches_claude_codes_mod(claude, start, profile):
    command = (profile / ".claude/skills/human-intervention-mcp/hooks/command.js").read_text()
    courier = start(json.loads(re.search(r"\[.*\]", command)[0]), "ModStart", isInteractive=True)
    courier.tell("close")
    [folder] = eventually(lambda: list((profile / STATE).glob("replies/*")))
    message = saved(folder / "1-1.partial", json.dumps({"prompt": {"text": "Go on ✓"}}))
    message.rename(message.with_suffix(".message"))
    assert courier.printed() == {"prompt": {"text": "Go on ✓"}}
    eventually(lambda: not list(folder.iterdir()))


def test_a_notice_of_gemini_cli_outlives_its_hook_until_the_tool_ends(installed, project):
    gemini = installed("gemini-cli", ".gemini/settings.json")
    common = {
        "transcript_path": on_windows(saved(project / "chats/session.jsonl", "")),
        "timestamp": datetime.now(UTC).isoformat(),
    }
    details = {"type": "exec", "command": "echo ✓"}
    asking = gemini("Notification", notification_type="ToolPermission", details=details, **common)
    assert asking.printed() == SUCCESS
    [request] = eventually(pending)
    assert "echo ✓" in text_of(web.get(request["url"]))
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "echo ✓"}}
    assert gemini("AfterTool", **call, **common).printed() == SUCCESS
    eventually(lambda: not pending())


def test_opencode_gets_an_answer_over_its_hooks_pipes(profile, start):
    run(OURS, "install", "opencode", "--hooks", "all", "--browser-open=false")
    plugin = (profile / ".config/opencode/plugins/human-intervention-mcp.js").read_text()
    words = json.loads(re.search(r"const command = (.*);", plugin)[1])
    prompt = {"id": "p", "sessionID": "one", "tool": {"messageID": "m", "callID": "c"}}
    prompt |= {"permission": "bash", "patterns": ["*"], "metadata": {}, "always": []}
    state = {"status": "running", "input": {"command": "echo ✓"}}
    part = {"type": "tool", "tool": "bash", "callID": "c", "state": state}
    results = {
        "session.message": {"info": {"id": "m", "role": "assistant"}, "parts": [part]},
        "_client.get": [{"id": "p"}],
        "_client.post": True,
    }
    hook, answers = start(words, "permission.asked", properties=prompt), []

    def play_the_plugin():
        while "method" in (call := hook.printed()):
            if call["method"] == "post":
                answers.append((call["options"]["url"], call["options"]["body"]))
            data = results.get(f"{call['group']}.{call['method']}")
            hook.tell({"id": call["id"], "status": 200 if data else 404, "data": data})
        return call

    playing = ThreadPoolExecutor(1).submit(play_the_plugin)
    [request] = eventually(pending)
    assert "echo ✓" in text_of(web.get(request["url"]))
    assert web.post(request["url"], data={"status": "allow"}).status_code == 200
    assert playing.result(PATIENCE) == SUCCESS
    assert answers == [("/permission/p/reply", {"reply": "once"})]
