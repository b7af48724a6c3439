from human_intervention_mcp.model.form import ReviewItem
from human_intervention_mcp.model.listing import Listing
from human_intervention_mcp.model.rounds import Revision, Round


def diff(**files):
    parts = (f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n{body}" for name, body in files.items())
    return ReviewItem(id="item0", label="Diff", subject=Listing("".join(parts), "diff"), options=())


def round_of(item):
    return Round("Review: Diff", item.subject.text, tuple(item.subject.files), ())


def test_a_diff_of_other_files_is_not_a_revision_whatever_its_title():
    earlier = round_of(diff(cart="-a\n+b\n"))
    assert not earlier.is_earlier_version_of(earlier.title, diff(login="-a\n+b\n"))
    assert earlier.is_earlier_version_of("Again", diff(cart="-a\n+c\n", login="-a\n+b\n"))


def test_a_revised_diff_shows_what_it_does_differently_in_each_file():
    earlier = diff(cart="-a\n+b\n", same="-x\n+y\n", gone="-p\n+q\n")
    changes = Revision(round_of(earlier), diff(cart="-a\n+c\n", same="-x\n+y\n")).changes
    shown = [(line.kind, line.text) for line in changes.lines if line.kind != "hunk"]
    assert shown == [
        ("file", "cart"),
        ("removed", "b"),
        ("added", "c"),
        ("file", "gone"),
        ("note", "No longer in the diff"),
    ]
