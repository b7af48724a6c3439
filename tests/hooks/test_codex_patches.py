"""A patch for Codex's `apply_patch` is shown as the change that it will make."""

import os

import pytest

from human_intervention_mcp.hooks.codex.patches import makes_changes, patch_act

BEFORE = "one\nsame\ntwo\nsame\n  three\n"


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def update(*lines):
    return patch("*** Update File: a.txt", *lines)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.txt").write_bytes(BEFORE.encode())
    (tmp_path / "b.txt").write_bytes(b"kept\r\nold\r\n")
    return str(tmp_path)


@pytest.mark.parametrize(
    ("lines", "change"),
    [
        (["-same", "+new"], " one\n-same\n+new\n two\n same\n   three"),
        (["@@ two", "-same", "+new"], " one\n same\n two\n-same\n+new\n   three"),
        (["@@", "-one", "@@", " three", "+new"], "-one\n same\n two\n same\n   three\n+new"),
        (["@@ one", "+new"], " two\n same\n   three\n+new"),
        (["@@", "-  three", "*** End of File"], " same\n two\n same\n-  three"),
    ],
)
def test_an_update_goes_where_codex_puts_it(folder, lines, change):
    act = patch_act(update(*lines), folder)
    assert act.title == "Edit a.txt"
    assert act.blocks[-1].text.partition("\n")[2] == change


@pytest.mark.parametrize(
    "given",
    [
        update("-absent", "+new"),
        update("@@ absent", "-one"),
        update("-two", "@@", "-one"),
        update("-one", "*** End of File"),
        update("?one"),
        update("-one", "*** Update File: ./a.txt", "-two"),
        patch("*** Update File: absent.txt", "-one"),
        "no patch",
    ],
)
def test_a_patch_that_cannot_be_placed_is_shown_as_it_is(folder, given):
    block = patch_act(given, folder).blocks[-1]
    assert (block.text, block.heading) == (given, "Patch, whose place in the files is not known")


@pytest.mark.parametrize(
    ("lines", "title", "detail"),
    [
        (["*** Add File: c.txt", "+new"], "Create c.txt", "1 line added, 0 removed"),
        (["*** Add File: b.txt", "+new"], "Overwrite b.txt", "1 line added, 2 removed"),
        (["*** Delete File: a.txt"], "Delete a.txt", "0 lines added, 5 removed"),
        (["*** Update File: b.txt", "-old", "+new"], "Edit b.txt", "1 line added, 1 removed"),
        (
            ["*** Delete File: b.txt", "*** Add File: c", "+c"],
            "Edit 2 files",
            "1 line added, 2 removed",
        ),
    ],
)
def test_the_title_says_what_happens_to_which_file(folder, lines, title, detail):
    act = patch_act(patch(*lines), folder)
    assert (act.title, act.detail) == (title, detail)


def test_a_move_names_the_file_that_it_replaces_and_notices_a_change_to_it(folder, tmp_path):
    move = update("*** Move to: b.txt", "-one")
    act = patch_act(move, folder)
    assert ("b.txt", "To, in place of the file that is there") in [
        (block.text, block.heading) for block in act.blocks
    ]
    (tmp_path / "b.txt").write_text("other")
    assert patch_act(move, folder).fingerprint != act.fingerprint


@pytest.mark.parametrize(("line", "is_same"), [(2, True), (4, False)])
def test_a_patch_is_told_from_the_same_change_at_another_place(folder, line, is_same):
    change = {"path": os.path.join(folder, "a.txt"), "kind": {"type": "update"}}
    change["diff"] = f"@@ -{line} +{line} @@\n-same\n+new\n"
    assert makes_changes(update("-same", "+new"), [change], folder) == is_same
