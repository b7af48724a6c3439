"""A test that this machine cannot run is left out and named, and in CI it fails the run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import SWITCH

SAMPLE = """
import pytest
from tests.support.needs import require

def test_plain(): pass

@pytest.mark.needs("tmux")
@pytest.mark.parametrize("number", [1, 2])
def test_marked(number): pass

def test_through_a_helper(): require("tmux")
"""


@pytest.fixture
def folder_on_path(tmp_path):
    (tmp_path / "bin").mkdir()
    return tmp_path / "bin"


@pytest.fixture
def install(folder_on_path):
    def install(name, text=""):
        path = folder_on_path / (f"{name}.exe" if sys.platform == "win32" else name)
        path.write_text(text)
        path.chmod(0o755)

    return install


@pytest.fixture
def run(pytestconfig, folder_on_path):
    """Run pytest on a file, with only the programs that the test has installed."""

    def run(source, *flags, **variables):
        Path("test_sample.py").write_text(source)
        env = os.environ | {SWITCH: "", "PATH": str(folder_on_path)} | variables
        env |= {"PYTHONPATH": str(pytestconfig.rootpath), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-p",
            "xdist.plugin",
            "-p",
            "tests.support.needs",
        ]
        return subprocess.run([*command, *flags], env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("flags", [(), ("-n", "2")], ids=["alone", "xdist"])
@pytest.mark.parametrize(("switch", "status"), [("", 0), ("1", 1)])
def test_what_is_left_out_is_named_and_fails_only_under_the_switch(run, flags, switch, status):
    done = run(SAMPLE, *flags, **{SWITCH: switch})
    assert done.returncode == status
    assert "1 passed, 3 skipped" in done.stdout
    summary = (
        "tmux: 3 tests, in test_sample.py\n  tmux is not on PATH.\n  Install it (Debian: tmux)."
    )
    assert summary in done.stdout
    assert ("The run fails" in done.stdout) == bool(switch)


def test_a_need_that_is_met_leaves_nothing_out(run, install):
    install("tmux")
    done = run(SAMPLE, **{SWITCH: "1"})
    assert done.returncode == 0
    assert "4 passed" in done.stdout
    assert "left out" not in done.stdout


@pytest.mark.parametrize(
    "skip",
    [
        "def test_it(): pytest.skip('not today')",
        "pytest.skip('not today', allow_module_level=True)",
    ],
)
def test_any_other_skip_fails_under_the_switch_too(run, skip):
    Path("test_other.py").write_text("def test_plain(): pass")
    done = run(f"import pytest\n{skip}", **{SWITCH: "1"})
    assert done.returncode == 1
    assert "not today: 1 test, in test_sample.py" in done.stdout


def test_a_misspelt_need_stops_the_run(run):
    done = run(SAMPLE.replace('needs("tmux")', 'needs("tmux", "tumx")'))
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "'tumx' is not one of the needs" in done.stderr


def test_a_snap_does_not_count(run, install):
    install("firefox", '#!/bin/sh\nexec /snap/bin/firefox "$@"\n')
    assert "firefox: 3 tests" in run(SAMPLE.replace("tmux", "firefox")).stdout
