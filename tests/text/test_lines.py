import subprocess
from pathlib import Path

from human_intervention_mcp.text.diff_reader import diff_lines
from human_intervention_mcp.text.lines import text_lines
from tests.support.needs import require
from tests.support.samples import saved


def git(*arguments):
    require("git")
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    return subprocess.check_output(["git", *identity, *arguments]).decode()


def test_real_git_output():
    git("init", "-q")
    before = {
        "old name.py": "a\nb\nc\n",
        "gone.sql": "-- x\n",
        "dos.bat": "a\r\nb\r\n",
        "é.txt": "-- a",
    }
    for name, text in before.items():
        saved(name, text)
    git("add", ".")
    git("commit", "-qm", "Start")
    Path("old name.py").rename("new name.py")
    Path("gone.sql").unlink()
    for name, text in {
        "dos.bat": "a\r\nb\n",
        "é.txt": "++ b",
        "my logo.png": "\0",
        "new.py": "n\n",
    }.items():
        saved(name, text)
    git("add", "-A")
    lines = diff_lines(git("diff", "--cached"))
    assert [
        (line.kind, line.text, line.old, line.new) for line in lines if line.kind != "hunk"
    ] == [
        ("file", "dos.bat", None, None),
        ("context", "a", 1, 1),
        ("removed", "b", 2, None),
        ("added", "b", None, 2),
        ("file", "gone.sql", None, None),
        ("note", "Deleted file", None, None),
        ("removed", "-- x", 1, None),
        ("file", "my logo.png", None, None),
        ("note", "New file", None, None),
        ("note", "Binary file: its content is not shown", None, None),
        ("file", "new name.py", None, None),
        ("note", "Renamed from old name.py", None, None),
        ("file", "new.py", None, None),
        ("note", "New file", None, None),
        ("added", "n", None, 1),
        ("file", "é.txt", None, None),
        ("removed", "-- a", 1, None),
        ("note", "No newline at end of file", None, None),
        ("added", "++ b", None, 1),
        ("note", "No newline at end of file", None, None),
    ]
    assert [line.crlf for line in lines if line.file == "dos.bat" and line.number] == [
        True,
        True,
        False,
    ]


def test_a_miscounted_or_headless_diff_loses_no_line():
    for diff in ("@@ -1 +1 @@\n-a\n+b\n+c", "-a\n+b\n+c", "@@ ... @@\r\n-a\r\n+b\r\n+c\r\n"):
        changes = [(line.kind, line.text) for line in diff_lines(diff) if line.is_content]
        assert changes == [("removed", "a"), ("added", "b"), ("added", "c")]


def test_only_newlines_start_a_line():
    assert [line.text for line in text_lines("a\fb\u2028c\r\nd\r\n")] == ["a\fb\u2028c", "d"]
