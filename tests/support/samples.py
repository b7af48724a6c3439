"""Inputs that several tests need."""

import io
import json
import struct
import sys
import zlib
from pathlib import Path

from PIL import Image

from tests.support.needs import require


def picture(size=(40, 30), image_format="PNG", colour="teal"):
    buffer = io.BytesIO()
    Image.new("RGB", size, colour).save(buffer, image_format)
    return buffer.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def bomb(side):
    """A tiny PNG whose header claims `side` by `side` pixels."""
    png = picture()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def field(name, kind="text", **more):
    return {"id": name, "label": name.capitalize(), "type": kind, **more}


def program(path, source):
    """Write an executable Python script, and return its path."""
    require("posix")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{source}\n")
    path.chmod(0o755)
    return str(path)


# A stand-in for a browser and its person: it loads the page that it is given, and answers.
ANSWERING = """
import urllib.request
browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
browser.open(sys.argv[-1])
browser.open(sys.argv[-1], b"status=answered&message=" + os.path.basename(sys.argv[0]).encode())
"""


def saved(path, content):
    """Write text exactly, or anything else as JSON; return the absolute path."""
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path
