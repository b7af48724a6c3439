"""Find the system's programs that the tests drive."""

import os
import shutil
from pathlib import Path


def find_program(*names):
    """Return the first of `names` that is installed, or None. A snap does not count."""
    # A server such as nginx is in a folder that only root has on PATH.
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    found = (shutil.which(name, path=path) for name in names)
    return next((program for program in found if program and not _is_snap(program)), None)


def _is_snap(program):
    """A snap cannot use a scratch home. Ubuntu starts one through a link or a short script."""
    target = Path(program).resolve()
    with target.open("rb") as file:
        return target.name == "snap" or b"/snap/bin/" in file.read(4096)
