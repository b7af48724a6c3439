"""Reading a file that an agent names."""

import os
import stat


def read_file(path: str, directory: str, limit: int) -> bytes:
    """Return a regular file's bytes. `ValueError` names the file, but nothing that is in it."""
    path = os.path.join(directory, os.path.expanduser(path))
    try:
        details = os.stat(path)
        if not stat.S_ISREG(details.st_mode):  # opening a FIFO would wait for ever
            raise ValueError(f"{path} is not a regular file")
        if details.st_size > limit:
            raise ValueError(too_large(details.st_size, limit))
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError as error:
        raise ValueError(f"{path} cannot be read ({error.strerror})") from None


def too_large(size: int, limit: int) -> str:
    return f"is {size} bytes; the limit is {limit} bytes"
