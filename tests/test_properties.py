import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from human_intervention_mcp.model.listing import Listing
from human_intervention_mcp.page.listing import rows_html
from human_intervention_mcp.page.markdown import render_markdown
from human_intervention_mcp.page.terminal import terminal_html
from human_intervention_mcp.text.numerals import read_number
from human_intervention_mcp.text.terminal_output import as_shown
from tests.support.agent import Document
from tests.support.examples import EXAMPLES

ONE_SERVER = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=25).map("".join)


TITLE_MARKUP = re.compile(r'<code>|<span class="invisible">|<a href="http[^"<>]*"[^<>]*>')
MARKUP = made_of(
    *("<script>", "</textarea>", "<img src=x onerror=a>", '"', "'", "&lt;", "{{7*7}}", "`", "```"),
    *("[", "](", ")", "![", "javascript:a", "http://a.test", "|", "-|-", "# ", "> ", "- [x] "),
    *("\n", "\r\n", "\r", "\0", "\x1b", "\u202e", " "),
)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | MARKUP,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=4,
)


def roughly(schema):
    """Values that mostly fit a schema, with anything at all mixed in at each level."""
    if "enum" in schema:
        fitting = st.sampled_from(schema["enum"])
    elif schema["type"] == "array":
        fitting = st.lists(roughly(schema["items"]), min_size=1, max_size=2)
    elif "properties" in schema:
        fitting = objects(schema)
    else:
        plain = {"string": st.sampled_from(["a", "b", "1"]) | MARKUP, "boolean": st.booleans()}
        fitting = plain.get(schema["type"], st.integers(-2, 9))
    return st.integers(0, 11).flatmap(lambda roll: JSON if roll == 11 else fitting)


def objects(schema):
    parts = {name: roughly(child) for name, child in schema.get("properties", {}).items()}
    required = {name: parts.pop(name) for name in schema.get("required", ())}
    return st.fixed_dictionaries(required, optional=parts)


@pytest.mark.parametrize("example", [e for e in EXAMPLES if e.arguments], ids=lambda e: e.name)
def test_any_arguments_give_a_page_or_a_clear_error(connect, example):
    agent = connect(tools=example.tool_set, history_enabled=False)
    [schema] = [tool.input_schema for tool in agent.tools() if tool.name == example.tool]

    @settings(max_examples=40)
    @given(objects(schema))
    def check(arguments):
        arguments.pop("timeout_seconds", None)  # it could close the page before it is fetched
        asking = agent.call(example.tool, **arguments)
        if asking.has_page:
            assert asking.get().status_code == asking.get("document").status_code == 200
            agent.expire()
            assert not asking.result().is_error
        elif asking.result().is_error:
            assert re.search("|".join([*schema["properties"], "The call"]), asking.error())

    check()


@ONE_SERVER
@given(MARKUP)
def test_any_text_comes_back_unchanged_and_is_never_markup(agent, text):
    def ask(text):
        field = {"id": "f", "label": f"x{text}", "type": "textarea", "required": True}
        fields = [field | {"placeholder": text}, {"id": "g", "label": "g", "type": "text"}]
        asking = agent.ask(
            question_title=f"x{text}", agent_name=text, options=[f"x{text}"], input_fields=fields
        )
        page = asking.post("answered", field1=text.replace("\n", ""), message=text)  # shown again
        # A title's code spans and bare links are the only markup that is meant.
        html = re.sub(r"(?s)<h1.*?</h1>", lambda title: TITLE_MARKUP.sub("", title[0]), page.text)
        return asking, [(tag, sorted(attributes)) for tag, attributes in Document(html).elements]

    (asking, structure), (control, plain_structure) = ask(text), ask("plain")
    assert structure == plain_structure
    value = asking.answer("answered", options="0", field0=f"x{text}", message=text)
    assert value["selected_options"][0]["label"] == f"x{text}"
    assert value["message"] == text.replace("\r\n", "\n").replace("\r", "\n")
    control.answer("declined")


@settings(max_examples=300)
@given(MARKUP)
def test_markdown_can_neither_run_nor_fetch(text):
    for tag, attributes in Document(render_markdown(text, 0)).elements:
        assert tag not in ("script", "img", "iframe", "style", "form", "textarea")
        assert not any(name.startswith("on") or name in ("src", "style") for name in attributes)
        assert re.match(r"https?:|mailto:|$", attributes.get("href") or "", re.IGNORECASE)


@settings(max_examples=500)
@given(made_of(*"0019.,-+eE _٣²", "999", "nan"))
def test_the_number_reader_gives_a_number_or_a_message(text):
    try:
        json.dumps(read_number(text), allow_nan=False)
    except ValueError as error:
        assert re.search("^Enter |is ambiguous", str(error))  # noqa: PT017 - either is right


@given(st.integers() | st.floats(-1e15, 1e15))
def test_a_number_reads_back_as_itself(number):
    assert read_number(str(number)) == number


@settings(max_examples=300)
@given(
    made_of(
        "diff --git ",
        "--- ",
        "+++ ",
        "@@ -1,2 +1 @@",
        "@@",
        "rename to ",
        "a/x.py",
        *'\n\n\n\r+- "\\',
    )
)
def test_the_diff_reader_never_crashes(text):
    listing = Listing(text, "diff")
    elements = Document(rows_html(listing, range(len(listing.lines)), float("inf"))).elements
    rows = [1 for tag, attributes in elements if tag == "div" and attributes["class"] != "change"]
    assert len(rows) == len(listing.lines)


@settings(max_examples=300)
@given(
    made_of("\x1b[", "\x1b]", "38;5;", "38;2;", "999", "31m", "<b>", *"m;AKG\r\n\b\x07\x1b"),
    st.integers(1, 60),
)
def test_the_terminal_reader_never_crashes(text, limit):
    html = terminal_html(as_shown(text, limit))
    assert "\x1b" not in html
    assert {tag for tag, _ in Document(html).elements} <= {"span"}
