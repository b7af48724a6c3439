"""A person's side of a review, given the URL of its page."""

from human_intervention_mcp.model.listing import Listing
from tests.support.agent import text_of, web

APPROVE = {"item0": "0"}
REQUEST_CHANGES = {"item0": "2"}
SKIP = {"item0": "3"}


def document(url):
    return web.get(f"{url}document").json()


def listing(url):
    """Return the first item's text, as its page has it."""
    subject = document(url)["form"]["fields"][0]["subject"]
    return Listing(subject["text"], subject["language"])


def comment_on(url, *texts, side=""):
    """Name the box for a comment on the first item's line with this text, or on a range of two."""
    lines = [line.text for line in listing(url).lines]
    return "item0-comments-" + "_".join(str(lines.index(text)) for text in texts) + side


def submit(url, entries, status="reviewed"):
    response = web.post(url, data={"status": status, **entries}, follow_redirects=True)
    assert response.status_code == 200, text_of(response)


def words_at(url):
    return " ".join(text_of(web.get(url)).split())
