import shutil

import pytest

from tests.wine.windows import DRIVE, STATE, on_windows


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


@pytest.fixture(autouse=True)
def profile(home):
    """The Windows user's folder, without what an earlier test left. Wine decides where it is."""
    [profile] = [path for path in (DRIVE / "users").iterdir() if path.name != "Public"]
    for folder in (".claude", ".codex", ".gemini", ".config", STATE):
        shutil.rmtree(profile / folder, ignore_errors=True)
    for path in profile.glob(".claude.json*"):
        path.unlink()
    return profile


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    folder = emptied(DRIVE / "My Project")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def tools(home, monkeypatch):
    """A folder on Windows' PATH."""
    folder = emptied(DRIVE / "Other Tools")
    monkeypatch.setenv("WINEPATH", on_windows(folder))
    return folder
