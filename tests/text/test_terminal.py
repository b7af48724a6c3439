from human_intervention_mcp.text.terminal import printable


def test_control_characters_are_named_not_obeyed():
    assert printable("a\x1b[2J\u202e\nb") == "a<U+001B>[2J<U+202E>\nb"
