import pytest

from human_intervention_mcp.config.programs import split_command
from tests.support.samples import program


@pytest.mark.parametrize("name", ["edit", "My Tools/edit it", "O'Brien Tools/edit"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_programs_full_path_is_one_word_with_or_without_quotes(home, name, quote):
    path = program(home / name, "")
    assert split_command(f"{quote}{path}{quote}") == [path]
    assert split_command(f" {quote}{path}{quote} -w 'a b' #c") == [path, "-w", "a b", "#c"]


def test_a_file_in_the_project_does_not_join_words(tmp_path):
    program(tmp_path / "project/edit ./x", "")
    assert split_command("edit ./x") == ["edit", "./x"]
