"""The two ends of an answer: the person who sends it, and the model that hears it."""

import json

from tests.support.agent import PATIENCE


def answer(page, note):
    page.locator("[name=message]").fill(note)
    page.locator("button.primary").click()


def heard(model):
    return json.dumps(model.next_turn.result(PATIENCE))
