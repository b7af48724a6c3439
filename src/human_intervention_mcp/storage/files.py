"""Reading a file that an agent names."""

import os
import stat
import unicodedata
from contextlib import suppress

from human_intervention_mcp.text.surrogates import readable_name


def locate(path: str, directory: str) -> str:
    """Return the full path of the file that an agent means.

    A model cannot type every name: the narrow space in a macOS screenshot's arrives as a plain one.
    """
    path = os.path.join(directory, os.path.expanduser(path))
    missing: list[str] = []
    found = path
    while not os.path.lexists(found) and os.path.basename(found):
        found, name = os.path.split(found)
        missing.append(name)
    for name in reversed(missing):
        alike = []
        with suppress(OSError):
            alike = [real for real in os.listdir(found) if _as_typed(real) == _as_typed(name)]
        if len(alike) != 1:
            return path
        found = os.path.join(found, alike[0])
    return found


def _as_typed(name: str) -> str:
    return unicodedata.normalize("NFKC", readable_name(name))


def read_file(path: str, limit: int) -> bytes:
    """Return a regular file's bytes. `ValueError` names the file, but nothing that is in it."""
    try:
        details = os.stat(path)
        if not stat.S_ISREG(details.st_mode):  # opening a FIFO would wait for ever
            raise ValueError(f"{readable_name(path)} is not a regular file")
        if details.st_size > limit:
            raise ValueError(too_large(details.st_size, limit))
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError as error:
        raise ValueError(f"{readable_name(path)} cannot be read ({error.strerror})") from None


def too_large(size: int, limit: int) -> str:
    return f"is {size} bytes; the limit is {limit} bytes"
