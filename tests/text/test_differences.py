import random
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from human_intervention_mcp.text.differences import changes, unified_diff

LINES = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d"]), max_size=30)


def applied(old, new):
    result = list(old)
    for removed, added in reversed(changes(old, new)):
        result[removed] = new[added]
    return result


def changed_count(old, new):
    return sum(len(old[removed]) + len(new[added]) for removed, added in changes(old, new))


@given(LINES, LINES)
def test_the_changes_turn_the_old_into_the_new(old, new):
    assert applied(old, new) == new
    assert (changes(old, new) == []) == (old == new)


@pytest.mark.parametrize("kinds", [3, 100_000])
def test_long_texts_are_divided_without_losing_a_line(kinds):
    chance = random.Random(kinds)
    old = [str(chance.randrange(kinds)) for _ in range(6000)]
    new = [line for line in old if chance.random() < 0.9]
    new[100:100] = new[4000:4500]
    assert applied(old, new) == new


def test_a_long_insertion_does_not_make_the_rest_look_changed():
    old = [f"line {number}" for number in range(5000)]
    new = ["first", *old[1:2000], *(f"new {number}" for number in range(3000)), *old[2000:-1]]
    assert changed_count(old, new) == 3003


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.needs("git")
def test_git_can_apply_the_diff(seed):
    chance = random.Random(seed)
    old = [f"{chance.randrange(8)}\n" for _ in range(chance.choice((0, 1, 40)))]
    new = [line if chance.random() < 0.9 else "new\n" for line in old] + ["end"][: seed % 2]
    Path("a").write_text("".join(old))
    diff = unified_diff("".join(old), "".join(new), "a")
    subprocess.run(
        ["git", "apply", "-p0", "--allow-empty"], input=diff + "\n", text=True, check=True
    )
    assert Path("a").read_text() == "".join(new)
