import base64
import io
import random

import pytest
from PIL import Image
from playwright.sync_api import expect

from human_intervention_mcp.model.images import as_attachment
from tests.support.gallery import press
from tests.support.samples import opened, picture

GIVE = """([type, bytes]) => {
  const files = new DataTransfer();
  files.items.add(new File([new Uint8Array(bytes)], "shot.png", { type: "image/png" }));
  const options = { bubbles: true, clipboardData: files, dataTransfer: files };
  document.body.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


def pick(page, **files):
    page.get_by_label("Attach pictures").set_input_files(
        [{"name": name, "mimeType": "image/jpeg", "buffer": data} for name, data in files.items()]
    )


def received(asking):
    blocks = asking.result().content[1:]
    return [(block.mime_type, opened(base64.b64decode(block.data)).size) for block in blocks]


def test_pictures_are_pasted_dropped_picked_kept_and_removed(agent, visit):
    asking = agent.ask()
    page = visit(asking.url)
    page.evaluate(GIVE, ["paste", list(picture((1, 1)))])
    page.evaluate(GIVE, ["drop", list(picture((2, 2)))])
    pick(page, third=picture((3, 3), "JPEG"))
    expect(page.get_by_alt_text("Attached picture")).to_have_count(3)
    page.reload()
    page.get_by_role("button", name="Remove").first.click()
    press(page, "Send answer")
    assert received(asking) == [("image/png", (2, 2)), ("image/jpeg", (3, 3))]
    assert asking.result().structured_content is None


@pytest.mark.parametrize("scripted", [True, False])
def test_svg_is_refused_a_misnamed_png_is_reencoded_and_a_wide_one_scaled(agent, visit, scripted):
    asking = agent.ask()
    page = visit(asking.url, java_script_enabled=scripted)
    page.get_by_label("Your answer").fill("see these")
    pick(page, **{"a.jpg": picture(), "wide.webp": picture((9000, 90), "WEBP"), "b.svg": b"<svg/>"})
    if not scripted:
        press(page, "Send answer")
    expect(page.get_by_text("b.svg is not a PNG")).to_be_visible()
    press(page, "Send answer")
    assert received(asking) == [("image/png", (40, 30)), ("image/png", (2000, 20))]
    assert asking.value()["message"] == "see these"


def test_a_sixth_picture_is_refused(agent, visit):
    page = visit(agent.ask().url)
    pick(page, **dict.fromkeys("abcdef", picture()))
    expect(page.get_by_text("f is one too many")).to_be_visible()


def test_a_noisy_picture_is_brought_under_3_mb():
    noise = Image.frombytes("RGBA", (2000, 2000), random.Random(0).randbytes(16_000_000))
    noise.save(png := io.BytesIO(), "PNG", compress_level=0)
    assert len(as_attachment(png.getvalue()).data) <= 3_000_000


def test_a_picture_picked_before_the_scripts_arrive_is_shown_and_sent(agent, visit):
    asking, page, held = agent.ask(), visit("about:blank"), []
    page.route("**/fields.js", lambda route: held.append(route))
    with page.expect_request("**/fields.js"):
        page.goto(asking.url, wait_until="commit")
    pick(page, early=picture((3, 3), "JPEG"))
    held[0].continue_()
    expect(page.get_by_alt_text("Attached picture")).to_have_count(1)
    press(page, "Send answer")
    assert received(asking) == [("image/jpeg", (3, 3))]
