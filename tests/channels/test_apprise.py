"""What Apprise's own plugins send, with each service's address turned to a local mock."""

import json
import re

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.seven import NotifySeven
from apprise.plugins.slack import NotifySlack
from markdown_it import MarkdownIt

from human_intervention_mcp.channels.apprise_sender import Message, send
from tests.support.agent import Document, free_port

pytestmark = pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")  # Apprise imports it

LINK = "https://my-desk.test/a_b-_c_-0123456789abcdefghijklmn/"
MARKUP = "<!channel> <@U1> @everyone @here [bank](https://other.test) <https://other.test|bank>"
SLACK = "slack://T0000/B0000/token"
DISCORD = f"discord://{'1' * 24}/{'t' * 64}"
SMS = "seven://key/15550000000"


@pytest.fixture
def sent(mailbox, monkeypatch):
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{free_port()}")  # nothing else gets out
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    mock = f"http://{mailbox.address}"
    monkeypatch.setattr(NotifySlack, "webhook_url", mock)
    monkeypatch.setattr(NotifyDiscord, "notify_url", mock)
    monkeypatch.setattr(NotifySeven, "notify_url", mock)

    def sent(url, heading="Ada in shop", title="Which one?"):
        send(url.replace("MOCK", mailbox.address), Message(heading, title, LINK))
        return mailbox.next()

    return sent


def rendered(markdown):
    """Return the addresses that some Markdown links to, and its text as a person sees it."""
    document = Document(MarkdownIt().render(markdown))
    links = [attributes["href"] for tag, attributes in document.elements if tag == "a"]
    return links, document.text.replace("\u200b", "").strip()


@pytest.mark.parametrize(
    "url",
    [
        *(SLACK, f"{SLACK}?format=markdown", f"{SLACK}?blocks=yes"),
        *(DISCORD, f"{DISCORD}?format=markdown"),
        "mmost://MOCK/token",
    ],
)
def test_an_agents_words_ping_nobody_and_mask_no_link(sent, url):
    payload = json.dumps(sent(url, heading=MARKUP, title=MARKUP))
    assert not re.search(
        r"<!channel|<@U1|@everyone|@here|\]\(https://other|<https://other", payload
    )
    assert payload.count("everyone") >= 2
    assert LINK in payload


def test_discord_shows_a_masked_link_as_it_was_written(sent):
    title = "See [bank](https://other.test)"
    links, text = rendered(sent(DISCORD, title=title)["content"])
    assert links == []
    assert title in text


def test_as_markdown_the_words_stay_text_and_the_link_works(sent):
    title = "Drop *all* of `a_b_c`? [bank](https://other.test)"
    letter = sent("json://MOCK/?format=markdown", title=title)
    assert rendered(letter["message"]) == ([LINK], f"{title}\nOpen")


@pytest.mark.parametrize("heading", ["Ada in shop", "Ada in " + "shop" * 60])
@pytest.mark.parametrize("options", ["", "?overflow=truncate"])
def test_in_160_characters_the_words_give_way_to_the_link(sent, options, heading):
    text = sent(SMS + options, heading, title="Shall I go on? " * 13)["text"]
    assert 140 < len(text) <= 160
    assert text.startswith("Ada in shop")
    assert "Shall I go on?" in text
    assert text.endswith(f"...\n{LINK}")


def test_words_that_fit_are_not_cut(sent):
    assert sent(SMS)["text"].splitlines() == ["Ada in shop", "Which one?", LINK]
