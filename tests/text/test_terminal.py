import pytest

from human_intervention_mcp.text.terminal import flatten, printable


@pytest.mark.parametrize(
    ("output", "screen"),
    [
        ("a\r\nb\r\n", "a\nb"),
        ("10%\r50%\r100%\ndone", "100%\ndone"),
        ("last words\r", "last words"),
        ("wait\x1b[2K\x1b[1Gready", "ready"),
        ("a 1\nb 1\n\x1b[2Aa 2\nb 2\n", "a 2\nb 2"),
        ("spin |\b/\b-", "spin -"),
        ("\x1b]0;title\x07\x1b[?25l\x1b[31mred\x1b[0m", "\x1b[31mred\x1b[0m"),
    ],
)
def test_output_is_shown_as_it_ended_up_on_screen(output, screen):
    assert flatten(output) == screen


def test_control_characters_are_named_not_obeyed():
    assert printable("a\x1b[2J\u202e\nb") == "a<U+001B>[2J<U+202E>\nb"
