import pytest

from human_intervention_mcp.model.form import (
    Choice,
    Code,
    Context,
    Form,
    Markdown,
    Option,
    ReviewItem,
    Terminal,
    Text,
)
from human_intervention_mcp.model.listing import Listing
from human_intervention_mcp.page.brief import MOST_CHARS, MOST_MARKS, MOST_PARTS, is_brief


def form(*, blocks=(), fields=()):
    context = Context("Agent", "/project", "project")
    return Form(title="T", context=context, category="C", blocks=blocks, fields=fields, actions=())


def choice(*options):
    return Choice(id="a", label="A", options=options)


def forms_showing(markdown):
    field = Text(id="b", label="B", description=markdown)
    yield form(blocks=(Markdown(markdown),))
    yield form(fields=(field,))
    yield form(fields=(choice(Option("A", 1, description=markdown)),))
    yield form(fields=(choice(Option("A", 1, preview=markdown)),))
    yield form(fields=(choice(Option("A", 1, reveals=(field,))),))


def test_an_everyday_question_is_brief():
    assert all(
        map(is_brief, forms_showing("Is `this` **right**?\n\n- one\n- [two](https://a.test)"))
    )


@pytest.mark.parametrize(
    "markdown",
    [
        *("```c\nint a;\n```", "> ~~~c\n> int a;", "---\na: b\n---", "a|b\n-|-"),
        *("a" * (MOST_CHARS + 1), "[" * (MOST_MARKS + 1), "a\n" * (MOST_MARKS + 1)),
    ],
)
def test_markdown_that_could_be_slow_is_noticed_wherever_it_is(markdown):
    assert not any(map(is_brief, forms_showing(markdown)))


def test_code_output_reviews_and_many_controls_are_not_brief():
    assert not is_brief(form(blocks=(Code("a", "c"),)))
    assert not is_brief(form(blocks=(Terminal("a"),)))
    assert not is_brief(form(fields=(choice(*[Option("A", 1)] * MOST_PARTS),)))
    item = ReviewItem(id="a", label="A", options=(), subject=Listing("a"))
    assert not is_brief(form(fields=(item,)))
