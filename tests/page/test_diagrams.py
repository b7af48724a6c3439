"""Which Mermaid sources are drawn, and what their pictures hold."""

import base64
import subprocess
import sys

import pytest

from human_intervention_mcp.page.markdown import render_markdown
from human_intervention_mcp.text.colouring import lexing_deadline
from tests.support.agent import PATIENCE, Document

FLOW = "flowchart TD\nA --> B"


def rendered(source, language="mermaid", copies=1):
    return str(render_markdown(f"```{language}\n{source}\n```\n" * copies, lexing_deadline()))


def pictures(html):
    return [attributes for tag, attributes in Document(html).elements if tag == "img"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("sequenceDiagram\nAgent->>Person: asks", "asks"),
        ("classDiagram\nAnimal <|-- Duck", "Duck"),
        ("stateDiagram-v2\n[*] --> Open", "Open"),
        ("erDiagram\nCART ||--o{ ITEM : holds", "holds"),
        ('pie\n"Dogs": 3', "Dogs"),
        ("graph LR\r\nA[支付] --> B", "支付"),
        ("graph LR\naccTitle: Paying\naccDescr: A calls B\nA --> B", "Diagram: Paying, A calls B"),
        ('graph LR\naccTitle: Say "a" > b & c\nA --> B', 'Say "a" > b & c'),
    ],
)
def test_a_diagram_is_drawn_with_a_text_alternative(source, words):
    html = rendered(source)
    [picture] = pictures(html)
    assert words in picture["alt"]
    assert picture["src"].startswith("data:image/svg+xml;base64,")
    assert "<svg" not in html


@pytest.mark.parametrize(
    "dark", ['%%{init: {"theme": "dark"}}%%\n', "---\nconfig:\n  theme: dark\n---\n"]
)
def test_a_dark_theme_is_not_drawn_on_the_light_ground(dark):
    [picture] = pictures(rendered(dark + FLOW))
    assert b"font-size:16px;fill:#333" in base64.b64decode(picture["src"].partition(",")[2])


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("flowchart TD\nA --> [[", id="faulty"),
        pytest.param("", id="empty"),
        pytest.param("flowchart TD", id="blank picture"),
        pytest.param("info", id="no size"),
        pytest.param("flowchart TD\nA[a\u202eb]", id="invisible character"),
        pytest.param(FLOW + "\n%% a comment" * 2_000, id="long source"),
        pytest.param("sequenceDiagram" + "\nA->>B: hi" * 500, id="tall picture"),
    ],
)
def test_what_is_not_drawn_is_shown_as_any_other_code(source):
    assert rendered(source) == rendered(source, language="text")


def test_a_flood_of_diagrams_makes_a_page_of_bounded_size_and_the_next_page_draws_again():
    html = rendered(FLOW, copies=500)
    assert 10 < len(pictures(html)) < 500
    assert len(html) < 4_000_000
    assert pictures(rendered(FLOW))


@pytest.mark.parametrize(("language", "is_loaded"), [("python", False), ("Mermaid", True)])
def test_only_a_diagram_loads_our_code_for_it_and_only_a_child_loads_mmdr(language, is_loaded):
    text = f"```{language}\n{FLOW}\n```"
    script = (
        "import sys; from human_intervention_mcp.page.markdown import render_markdown;"
        f"render_markdown({text!r}, 0); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=PATIENCE)
    assert ("diagram_process" in loaded) == is_loaded
    assert "mmdr" not in loaded
