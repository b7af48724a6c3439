"""Read a command line that a person wrote, and find the program that it names."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence

# Runs our own command. -P keeps the working directory, someone's project, off the import path.
MODULE_COMMAND = (sys.executable, "-P", "-m", "human_intervention_mcp")
_WINDOWS_ENDINGS = (".com", ".exe", ".bat", ".cmd")  # those that start without a shell's help


def split_command(text: str) -> list[str]:
    """Split a command line into words. A program's full path needs no quotes around its spaces."""
    text = text.strip()
    if os.path.isabs(text):
        for gap in re.finditer(r" |\Z", text):
            program = text[: gap.start()]
            if find_program(program):
                return [program, *_words(text[gap.end() :])]
    return _words(text)


def _words(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""  # a backslash is part of a path
    return list(lexer)


def find_program(name: str, env: Mapping[str, str] = os.environ) -> str | None:
    """Return the file that a program's name or path stands for under this environment."""
    search_path = env.get("PATH", os.defpath)
    if sys.platform != "win32":
        return shutil.which(name, path=search_path)
    # There, `shutil.which` looks first in the working directory, which is someone's project.
    if os.path.dirname(name):
        paths = [name]
    else:
        folders = (folder.strip('"') for folder in search_path.split(os.pathsep))
        paths = [os.path.join(folder, name) for folder in folders if os.path.isabs(folder)]
    endings = ("",) if name.lower().endswith(_WINDOWS_ENDINGS) else _WINDOWS_ENDINGS
    files = (path + ending for path in paths for ending in endings)
    return next(filter(os.path.isfile, files), None)


def located(command: Sequence[str]) -> list[str]:
    """Return a command with the path of its program, or raise `FileNotFoundError`."""
    name, *arguments = command
    program = find_program(name)
    if program is None:
        raise FileNotFoundError(f"{name} was not found, or is not a program")
    return [program, *arguments]


def windows_program(name: str, env: Mapping[str, str] = os.environ) -> str:
    """Return the path of one of Windows' own programs."""
    return os.path.join(env.get("SYSTEMROOT", r"C:\Windows"), "System32", name)
