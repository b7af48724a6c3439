"""Scratch git repositories, made with the real git and none of the person's settings."""

import io
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

from PIL import Image

from human_intervention_mcp.model.images import as_attachment
from human_intervention_mcp.storage.changes import read_changes
from human_intervention_mcp.text.diff_reader import diff_lines
from tests.support.needs import require

_AUTHOR = ("-c", "user.name=Test", "-c", "user.email=test@example.com")


def png(colour, size=(8, 8)):
    buffer = io.BytesIO()
    Image.new("RGB", size, colour).save(buffer, "PNG")
    return buffer.getvalue()


class Repository:
    """`Repository.create(folder, {"a.py": "text"})` makes one on `main`, with those committed."""

    def __init__(self, path):
        self.path = Path(path).absolute()

    @classmethod
    def create(cls, path, files=None, *options):
        require("git")
        repository = cls(path)
        repository.path.mkdir(parents=True, exist_ok=True)
        repository.git("init", "--initial-branch=main", *options)
        if files:
            repository.commit(files, "First")
        return repository

    def git(self, *arguments, check=True):
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", *_AUTHOR, "-c", "gc.auto=0", "-c", "protocol.file.allow=always"]
        done = subprocess.run([*command, *arguments], cwd=self.path, env=env, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return os.fsdecode(done.stdout).removesuffix("\n")

    def write(self, files):
        """Write each text or bytes under its name, exactly. None deletes the file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change"):
        """Write these, commit everything, and return the commit's id."""
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def status(self):
        """Return the name in each entry of `git status`, in order of name."""
        output = self.git("status", "--porcelain", "-z", "--untracked-files=all")
        records = iter(output.split("\0")[:-1])
        names = []
        for record in records:
            names.append(record[3:].removesuffix("/"))
            if "R" in record[:2]:
                next(records)
        return sorted(names)


def with_nine_changes(path):
    """Return a repository whose `git status` has nine entries, each of another kind."""
    require("posix")
    repository = Repository.create(
        path,
        {
            "src/cart.py": "".join(f"total_{number} = {number}\n" for number in range(40)),
            "staged.py": "rate = 1\n",
            "old_name.py": "def moved():\n    return True\n",
            "gone.py": "unused = True\n",
            "run.sh": "echo run\n",
            "logo.png": png("red"),
        },
    )
    repository.write({"staged.py": "rate = 2\n"})
    repository.git("add", "staged.py")
    repository.git("mv", "old_name.py", "new_name.py")
    (repository.path / "run.sh").chmod(0o755)
    cart = (repository.path / "src/cart.py").read_text().replace("= 20\n", "= round(20.5)\n")
    repository.write({"src/cart.py": cart, "gone.py": None, "logo.png": png("blue")})
    repository.write({"src/new.py": "fresh = True\n", "empty.txt": "", "data.bin": b"\0\1\2"})
    return repository


def read(directory, what="uncommitted", paths=(), **limits):
    """Read the changes as a review does."""
    directory = getattr(directory, "path", directory)
    limits = {"most_chars": 5_000_000, "most_lines": 60_000} | limits
    return read_changes(directory, what, paths, load_picture=as_attachment, **limits)


def shown(changes):
    """Return each file of the diff as a page gets it: its name, notes and two sides."""
    files = []
    for line in diff_lines(changes.diff):
        if line.kind == "file":
            files.append(SimpleNamespace(name=line.text, notes=[], old={}, new={}))
        elif line.kind == "note":
            files[-1].notes.append(line.text)
        elif line.is_content:
            assert line.number, line
            for side, number in ((files[-1].old, line.old), (files[-1].new, line.new)):
                if number:
                    side[number] = line.text + "\r" * line.crlf
    return files


def names(changes):
    return sorted(file.name for file in shown(changes))


def by_name(changes):
    return {file.name: file for file in shown(changes)}
