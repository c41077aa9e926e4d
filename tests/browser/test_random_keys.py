"""Random keys through delays, conflicts and lost replies. The server must hold what the screen said."""

import random
import re
import time

import pytest
from playwright.sync_api import expect

from tests.cast import marked

FEES = 24


def fee(number):
    text = f"Fee number {number} is ${number} million a year."
    longer = {"start": text.index("$"), "end": text.index(" a year"), "confidence": 0.3}
    return marked(text, f"${number}", id=str(number), alternatives=[longer])


def unreliable(draw):
    def carry(route):
        fate = draw.choice(["sound"] * 4 + ["late", "reply lost", "request lost"])
        if fate == "late":
            time.sleep(0.25)
        if fate == "reply lost":
            route.fetch()
        route.abort() if fate.endswith("lost") else route.continue_()

    return carry


@pytest.mark.parametrize("seed", range(2))
def test_the_server_holds_what_the_screen_said(stack, signed_in, seed):
    draw, root = random.Random(seed), f"/projects/random-{seed}"
    stack.api.post("/projects", json={"slug": f"random-{seed}", "labels": ["MONEY"]}).raise_for_status()
    stack.api.post(f"{root}/documents", json={"documents": [fee(n) for n in range(1, FEES + 1)]})
    stack.processed(f"random-{seed}")
    page, errors = signed_in(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(f"{root}/review/")
    page.route("**/decision/", unreliable(random.Random(seed)))
    said, taken = {}, set()  # By fee: the words that were saved, or None. And the fees that a rival decided.

    def spans_of(number):
        return stack.api.get(f"{root}/documents/{number}").json()["spans"]

    def named(selector):
        return re.search(r"\$(\d+)", page.locator(selector).first.text_content())[1]

    for _ in range(45):
        page.wait_for_selector("#stage[data-ready], .idle h2", timeout=60_000)
        page.wait_for_timeout(170)
        if not page.locator("#stage[data-ready]").count():
            break
        number, key = named(".text"), draw.choice(["Enter", "Enter", "r", "1", "ArrowRight", "Escape", "u"])
        highlighted, before = (
            "".join(page.locator(".text mark").all_text_contents()),
            page.locator("#last").text_content(),
        )
        if key in ("Enter", "1") and number not in taken and draw.random() < 0.2:
            rival = stack.api.post(f"/spans/{spans_of(number)[0]['id']}/decision", json={"action": "reject"})
            taken |= {number} if rival.is_success else set()
        page.keyboard.press(key)
        told = page.locator("#last").text_content()
        if key == "u" and told != before and told.startswith(("Undoing", "Undone")):
            said.pop(named("#last"), None)
        elif key in ("Enter", "r", "1") and told != before and named("#last") == number:
            said[number] = {"Enter": highlighted, "r": None, "1": f"${number} million"}[key]

    page.unroute_all(behavior="wait")
    expect(page.locator("#saving")).to_have_text(
        re.compile("All saved|not saved", re.IGNORECASE), timeout=60_000
    )
    refused = set(re.findall(r"\$(\d+)", page.locator("#notices").text_content()))
    assert len(said) > 8
    for number in map(str, range(1, FEES + 1)):
        [span] = spans_of(number)
        if number in taken:
            assert (span["status"], number in refused or number not in said) == ("rejected", True)
        elif number not in said:
            assert (span["status"], span["text"]) == ("needs_review", f"${number}")
        else:
            assert (span["text"] if span["status"] == "verified" else None) == said[number], number
    assert (refused <= taken, errors) == (True, [])
