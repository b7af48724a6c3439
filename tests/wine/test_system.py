"""Files, ports and timers, where Windows differs."""

from tests.wine.windows import OUR_PYTHON, run

WHILE_OPEN = """
import threading
from pathlib import Path
from human_intervention_mcp.storage import state
path = Path("record.json")
for change in (lambda: state.write_private(path, b"new"), lambda: state.delete(path)):
    path.write_text("old")
    threading.Timer(0.03, path.open().close).start()
    change()
    print(path.exists() and path.read_text())
"""
TAKING_PORTS = """
import socket
from human_intervention_mcp.net.addresses import listen
def is_free(host, port):
    try:
        listen(host, port).close()
    except OSError:
        return False
    return True
for first, second in (("127.0.0.1", "0.0.0.0"), ("0.0.0.0", "127.0.0.1")):
    with listen(first, 0) as listener:
        port = listener.getsockname()[1]
        is_exclusive = listener.getsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE)
        print(bool(is_exclusive), is_free(second, port))
    print(is_free(second, port))
"""
# The pattern backtracks for ever, and holds Python's global lock.
WORKER = """
import re
from human_intervention_mcp.text.workers import serve
serve(lambda text: lambda: bool(re.fullmatch("(a+)+", text)))
"""
GIVING_JOBS = """
import subprocess, sys
jobs = '[["a"], 0.1]\\n[["' + "a" * 99 + '!"], 0.1]\\n'
done = subprocess.run([sys.executable, "-c", sys.argv[1]], input=jobs.encode(), capture_output=True)
print(done.stdout.count(b"true"), done.returncode)
"""


def test_a_file_that_is_being_read_is_replaced_and_deleted():
    assert run(OUR_PYTHON, "-c", WHILE_OPEN).split() == ["new", "False"]


def test_a_port_is_ours_alone():
    assert run(OUR_PYTHON, "-c", TAKING_PORTS).splitlines() == ["True False", "True"] * 2


def test_a_worker_that_hangs_ends_itself():
    assert run(OUR_PYTHON, "-c", GIVING_JOBS, WORKER).split() == ["1", "1"]
