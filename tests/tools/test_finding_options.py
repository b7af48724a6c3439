"""Defaults and JSON answers find their options, with work in proportion to how many there are."""

import pytest

from human_intervention_mcp.model.form import Choice, Option
from human_intervention_mcp.tools.options import default_indexes, entries_for, indexes_of


def test_an_exact_value_comes_before_a_text_a_label_and_a_key():
    values = ["1", 1, True, {"a": [1], "b": 2}, "x"]
    options = [Option(f"L{n}", value, key=f"k{n}") for n, value in enumerate(values)]
    options += [Option("x", "other"), Option("again", 1)]
    wanted = [1, "1", True, "true", {"b": 2, "a": [1]}, "L2", "k3", "x"]
    assert indexes_of(wanted, options) == [1, 0, 2, 2, 3, 2, 3, 4]
    assert indexes_of(["x", 1], options, by_label=True) == [5, 1]
    with pytest.raises(ValueError, match="is not one of the options"):
        indexes_of([""], options)


def test_many_values_are_not_compared_with_every_option():
    comparisons = []

    class Counted(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            comparisons.append(other)
            return super().__eq__(other)

    names = [Counted(f"n{number}") for number in range(300)]
    options = tuple(Option(name, name) for name in names)
    field = Choice(id="a", label="A", options=options, multiple=True)
    assert default_indexes(names, options, multiple=True) == tuple(range(300))
    assert entries_for(field, names, {}, by_label=True) == {"a": [str(n) for n in range(300)]}
    assert len(comparisons) < 20 * len(names)
