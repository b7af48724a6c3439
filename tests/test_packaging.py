"""Installed outside the checkout, the product still has its templates and styles."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.agent import QUESTION, over_stdio, process, raw_call, web
from tests.support.needs import require

PIP_ENV = dict(os.environ)  # from before the scratch home, which has no pip configuration
SHIPPED = ("src", "templates", "static")


def run(*command, **options):
    subprocess.run(command, check=True, env=PIP_ENV, **options)


def wheel(checkout):
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", checkout / "dist", checkout)
    return next((checkout / "dist").glob("*.whl"))


def git_url(checkout):
    require("git")
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (("init", "-q"), ("add", "."), ("commit", "-qm", "Test", "--no-gpg-sign")):
        run("git", *identity, *step, cwd=checkout)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_serves_a_styled_page(pytestconfig, tmp_path, connect, visit, source):
    checkout, target = tmp_path / "checkout", tmp_path / "venv"
    for name in SHIPPED:
        shutil.copytree(pytestconfig.rootpath / name, checkout / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(pytestconfig.rootpath / name, checkout)
    venv.create(target, symlinks=os.name == "posix")
    folders = sysconfig.get_paths("venv", vars={"base": target, "platbase": target})
    pip = (sys.executable, "-m", "pip", "--python", target)
    run(*pip, "install", "-q", "--no-deps", source(checkout))
    checkout.rename(tmp_path / "gone")
    # The dependencies are borrowed. The editable install is not: its own .pth file is not read.
    Path(folders["purelib"], "z.pth").write_text(sysconfig.get_path("purelib"))

    command = [shutil.which("human-intervention-mcp", path=folders["scripts"])]
    asking = connect(over_stdio, "--browser-open=false", command=command).ask()
    page = visit(asking.url)
    expect(page.locator("button.primary")).to_have_css("color", "rgb(255, 255, 255)")
    page.get_by_label("Your answer").fill("installed")
    page.get_by_role("button", name="Send answer").click()
    assert asking.value()["message"] == "installed"


def test_the_default_install_neither_needs_nor_imports_the_extras(pytestconfig):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    assert not re.search("textual|apprise", str(project["dependencies"]))
    assert all(",<" in requirement for requirement in project["dependencies"])
    without = "import sys; sys.modules.update(textual=None, apprise=None)"
    command = [sys.executable, "-c", f"{without}; import human_intervention_mcp.__main__"]
    with process("mcp", "--browser-open=false", command=command) as server:
        web.post(raw_call(server, "ask_operator", QUESTION), data={"status": "declined"})
        assert "declined" in server.stdout.readline()
    with process("inbox", command=command) as inbox:
        assert "'.[all]'" in inbox.stderr.read()


def test_no_pattern_has_a_possessive_group(pytestconfig):
    """Debian 12's Python, 3.11.2, matches those wrongly. An atomic group does the same job."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert possessive.search("(?:a|b)*+")
    sources = (pytestconfig.rootpath / "src").rglob("*.py")
    assert not [path.name for path in sources if possessive.search(path.read_text("utf-8"))]
