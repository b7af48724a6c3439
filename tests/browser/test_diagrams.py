"""Mermaid fences as pictures, and as their source whenever they cannot be drawn."""

import io
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.support.agent import over_stdio
from tests.support.gallery import long_plan, press

FLOW = "flowchart TD\n  A[Cart] --> B[Ledger]"
WIDE = "flowchart LR\n  " + " --> ".join(f"S{step}[Step number {step}]" for step in range(8))
# Stands in for the library, which has no known input that hangs or crashes it.
FAULTY_LIBRARY = """
import psutil, types

def render(source, backend):
    while "hang" in source:
        pass
    if "crash" in source:
        psutil.Process().kill()
    svg = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><text>Fine</text></svg>'
    return types.SimpleNamespace(svg=lambda: svg)
"""


def fenced(*sources):
    return "\n\n".join(f"```mermaid\n{source}\n```" for source in sources)


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_diagram_is_a_readable_picture(connect, visit, scheme, width):
    asking = connect().ask(question_markdown=fenced(FLOW, WIDE))
    page = visit(asking.url, color_scheme=scheme, viewport={"width": width, "height": 1600})
    small, wide = page.locator(".mermaid img").all()
    expect(small).to_have_accessible_name("Diagram: Cart, Ledger")
    scale = "async (img) => (await img.decode(), img.width / img.naturalWidth)"
    assert small.evaluate(scale) == 1
    assert 0.7 <= wide.evaluate(scale) < 1
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    pixels = Image.open(io.BytesIO(small.screenshot())).convert("L")
    darkest, lightest = pixels.getextrema()
    assert lightest - darkest > 150
    assert (pixels.getpixel((1, 1)) > 128) == (scheme == "light")
    page.get_by_text("Diagram source").first.click()
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()


def test_the_source_is_one_click_away_without_scripts(connect, visit):
    page = visit(connect().ask(question_markdown=fenced(FLOW)).url, java_script_enabled=False)
    expect(page.get_by_role("img", name="Diagram")).to_be_visible()
    expect(page.locator(".mermaid code")).to_be_hidden()
    page.get_by_text("Diagram source").click()
    expect(page.locator(".mermaid code")).to_be_visible()
    expect(page.locator(".mermaid code")).to_have_text(FLOW)


def test_a_diagram_in_a_plan_takes_a_comment(connect, visit):
    asking = long_plan(connect(tools="review"), f"# Plan\n\n{fenced(FLOW)}\n\nThen ship.")
    page = visit(asking.url)
    page.get_by_role("img", name="Diagram").click()
    page.locator("#comment-on-selection").click()
    page.keyboard.insert_text("Add the cache")
    expect(page.locator(".plan .mermaid + .comment > textarea")).to_have_value("Add the cache")
    press(page, "Request changes")
    [comment] = asking.value()["decisions"][0]["comments"]
    assert (comment["line"], comment["end_line"]) == (3, 6)
    assert (comment["quote"], comment["text"]) == (fenced(FLOW), "Add the cache")


def test_without_the_extra_the_source_is_shown(connect, visit):
    without = "import sys; sys.modules.update(mmdr=None); import human_intervention_mcp.__main__"
    agent = connect(over_stdio, "--browser-open=false", command=[sys.executable, "-c", without])
    page = visit(agent.ask(question_markdown=fenced(FLOW)).url)
    expect(page.locator(".prose > .code code")).to_have_text(FLOW)
    expect(page.locator(".mermaid")).to_have_count(0)


@pytest.mark.parametrize(
    ("sources", "drawn"),
    [(["hang", "crash", "fine"], 1), (["hang"] * 200 + ["fine"], 0)],
    ids=["the next is drawn", "the page's time runs out"],
)
def test_a_hang_or_a_crash_leaves_the_source(connect, visit, tmp_path, sources, drawn):
    (tmp_path / "mmdr.py").write_text(FAULTY_LIBRARY)
    command = ["env", f"PYTHONPATH={tmp_path}", sys.executable, "-m", "human_intervention_mcp"]
    agent = connect(over_stdio, "--browser-open=false", command=command)
    asking = agent.ask(question_markdown=fenced(*sources) + "\n\n```python\nreturn 1\n```")
    page = visit(asking.url)
    expect(page.get_by_role("img", name="Diagram: Fine")).to_have_count(drawn)
    shown = [*sources[: len(sources) - drawn], "return 1"]
    expect(page.locator(".prose > .code code")).to_have_text(shown)
    expect(page.locator(".prose .k")).to_have_text("return")
    page.get_by_label("Your answer").fill("Still here")
    page.get_by_role("button", name="Send answer").click()
    assert asking.value()["message"] == "Still here"
