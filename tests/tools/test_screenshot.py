import base64
import os
from pathlib import Path

import pytest

from tests.support.samples import bomb, opened, picture

ENCODED = base64.b64encode(picture()).decode()


def shown(asking):
    return opened(asking.get("images/0").content)


@pytest.mark.parametrize(
    "screenshot",
    [
        {"kind": "file_path", "path": "shot.jpg"},
        "shot.jpg",
        '{"kind": "FILE_PATH", "path": "shot.jpg"}',
        f"data:image/png;base64,{ENCODED}",
        {"kind": "base64", "mime_type": "image/gif", "data": ENCODED},
        {"kind": "base64", "data": base64.encodebytes(picture()).decode()},
    ],
)
def test_each_way_of_giving_one(agent, home, screenshot):
    (home / "shot.jpg").write_bytes(picture())
    assert shown(agent.ask(screenshot=screenshot, working_directory=str(home))).size == (40, 30)


@pytest.mark.parametrize(
    ("size", "image_format", "fitted"),
    [
        ((5120, 2880), "PNG", (3840, 2160)),
        ((2000, 4800), "JPEG", (1600, 3840)),
        ((1280, 9000), "PNG", (1280, 9000)),
        ((2000, 16000), "JPEG", (1358, 10861)),
        ((8, 8), "WEBP", (8, 8)),
        ((8, 8), "GIF", (8, 8)),
    ],
)
def test_a_large_one_is_scaled(agent, size, image_format, fitted):
    Path("shot").write_bytes(picture(size, image_format))
    assert shown(agent.ask(screenshot="shot")).size == fitted


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("PRIVATE KEY"), "is not a PNG"),
        pytest.param(
            lambda path: os.mkfifo(path), "is not a regular file", marks=pytest.mark.needs("posix")
        ),
        (lambda path: path.write_bytes(picture((900, 900))[:400]), "damaged or cut short"),
        (lambda path: path.write_bytes(bomb(9_500)), "pixels"),
        (lambda path: path.write_bytes(bomb(60_000)), "pixels"),
        (lambda path: path.write_bytes(bytes(8_000_001)), "8000001 bytes; the limit is 8000000"),
        (lambda path: None, "cannot be read"),
    ],
)
def test_a_bad_one_is_an_error_that_echoes_nothing(agent, make, message):
    make(Path("shot.png"))
    error = agent.ask(screenshot="shot.png").error()
    assert error.startswith("Error: screenshot")
    assert message in error
    assert "PRIVATE" not in error
