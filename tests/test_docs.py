"""The links between the Markdown files resolve, and so does each mention of the manual in code."""

import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support.samples import saved

ROOT = Path(__file__).parent.parent
DOCUMENTS = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MARKDOWN = MarkdownIt().enable("table")


class TargetFinder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.targets = []

    def handle_starttag(self, tag, attrs):
        self.targets += [value for name, value in attrs if name in ("href", "src")]


def relative_links(document):
    finder = TargetFinder()
    finder.feed(MARKDOWN.render(document.read_text("utf-8")))
    return [link for link in map(urlsplit, finder.targets) if not link.scheme]


def file_of(link, document):
    return (document.parent / unquote(link.path)).resolve() if link.path else document


def anchors(document):
    """Return the anchor that GitHub gives each heading."""
    tokens = MARKDOWN.parse(document.read_text("utf-8"))
    found = set()
    for position, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = "".join(part.content for part in tokens[position + 1].children)
            anchor = first = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{first}-{repeats}"
            found.add(anchor)
    return found


def broken_links(document):
    broken = []
    for link in relative_links(document):
        file = file_of(link, document)
        if not file.exists() or (link.fragment and unquote(link.fragment) not in anchors(file)):
            broken.append(link.geturl())
    return broken


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_and_anchors_resolve(document):
    assert broken_links(document) == []


def test_a_missing_file_anchor_or_picture_is_found(tmp_path):
    saved(tmp_path / "other.md", "# Codex's `stops`\n\n## Keys\n\n## Keys\n\n```sh\n# code\n```\n")
    links = (
        "[a](other.md#codexs-stops) [b](other.md#keys-1) [c](https://example.com) `[d](code.md)`\n"
        '[e](gone.md) [f](other.md#code) [g](#keys) <img src="gone.png">\n'
    )
    document = saved(tmp_path / "links.md", links)
    assert broken_links(document) == ["gone.md", "other.md#code", "#keys", "gone.png"]


def test_the_index_lists_the_whole_manual():
    index = (ROOT / "docs/README.md").resolve()
    listed = {file_of(link, index) for link in relative_links(index)}
    assert set(index.parent.glob("*.md")) - listed - {index} == set()


def test_the_documents_that_the_source_names_exist():
    source = "\n".join(path.read_text("utf-8") for path in ROOT.glob("src/**/*.py"))
    named = set(re.findall(r"docs/[\w-]+\.md", source))
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
