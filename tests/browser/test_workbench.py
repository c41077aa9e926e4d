"""The review page in Chromium, against a real server."""

import json
import random
import re
import secrets
import unicodedata

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from extraction.text.words import grapheme_boundaries
from tests.browser.places import box_of
from tests.cast import marked

PRICE = "The price is $1.2 million in all, payable on signing."
MILLION = {"start": 13, "end": 25, "confidence": 0.3, "rationale": "Includes the scale."}
LABELS = ["MONEY", "DATE", {"name": "ORG", "description": "Leave out a leading article."}]
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}


class Desk:
    """A project of its own, and one reviewer's page on it."""

    def __init__(self, stack, signed_in):
        self.stack, self.signed_in = stack, signed_in
        self.slug = f"desk-{secrets.token_hex(4)}"
        self.errors = []

    def start(self, *documents, browser=None, **settings):
        project = {"slug": self.slug, "labels": LABELS, "threshold": 0.9, "spot_check_rate": 0} | settings
        self.stack.api.post("/projects", json=project).raise_for_status()
        if documents:
            self.upload(*documents)
        return self.open("admin", **browser or {})

    def upload(self, *documents):
        file = ("notes.jsonl", "\n".join(map(json.dumps, documents)))
        self.stack.api.post(f"/projects/{self.slug}/imports", files={"file": file}).raise_for_status()
        self.stack.processed(self.slug)

    def open(self, user, **options):
        self.page = self.signed_in(user, **options)
        if user != "admin":
            member = f"/projects/{self.slug}/members/{user}"
            self.stack.api.put(member, json={"role": "reviewer"}).raise_for_status()
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.goto(f"/projects/{self.slug}/review/")
        return self.page

    def press(self, *keys):
        """As a person would: once the item has been on show for a moment."""
        for key in keys:
            self.page.wait_for_selector("#stage[data-ready], .idle h2")
            if key == getattr(self, "last", None) and key in ("Enter", "r", "s"):
                self.page.wait_for_timeout(160)
            self.page.keyboard.press(key)
            self.last = key

    def shows(self, quote):
        expect(self.page.locator(".text mark")).to_have_text(quote if isinstance(quote, list) else [quote])

    def highlighted(self):
        return "".join(self.page.locator(".text mark").all_text_contents())

    def point(self, word, share=0.5):
        """Where a word of the passage is on the screen."""
        script = """([word, share]) => {
          const node = [...document.querySelector(".text").children].find(n => n.textContent.includes(word));
          const range = new Range(), at = node.textContent.indexOf(word);
          range.setStart(node.firstChild, at);
          range.setEnd(node.firstChild, at + word.length);
          const box = range.getBoundingClientRect();
          return [box.left + box.width * share, box.top + box.height / 2];
        }"""
        return self.page.evaluate(script, [word, share])

    def handle(self, edge):
        box = box_of(self.page.locator(f".handle.{edge}"))
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def saved(self, field="text", kind="spans"):
        expect(self.page.locator("#saving")).to_have_text("All saved", timeout=30_000)
        lines = self.stack.api.get(f"/projects/{self.slug}/exports/eval").content.splitlines()
        spans = [span for line in lines for span in json.loads(line)[kind]]
        return [span[field] for span in spans] if field else spans

    def decisions(self):
        return self.stack.api.get(f"/projects/{self.slug}").json()["counts"]["decisions"]


@pytest.fixture
def desk(stack, signed_in):
    made = Desk(stack, signed_in)
    yield made
    assert made.errors == []


def fees(count):
    return [marked(f"Fee number {n} is ${n} a year.", f"${n}") for n in range(1, count + 1)]


def test_one_key_accepts_chooses_rejects_or_skips_and_undo_goes_back_through_them_all(desk):
    page = desk.start(*fees(1), marked(PRICE, "$1.2", alternatives=[MILLION]), *fees(3)[1:])
    desk.press("Enter", "1", "r", "s")
    expect(page.get_by_text("You skipped 1 question.")).to_be_visible()
    assert (desk.saved(), desk.saved(kind="rejected")) == (["$1", "$1.2 million"], ["$2"])
    for quote in ("$3", "$2", "$1.2"):
        desk.press("u")
        desk.shows(quote)
    desk.press("Enter")
    assert desk.saved() == ["$1", "$1.2"]
    page.reload()
    desk.press("u")
    desk.shows("$1.2")
    assert desk.saved() == ["$1"]


def test_arrows_move_the_doubtful_edge_and_the_value_and_checks_follow(desk):
    page = desk.start(marked(PRICE, "$1.2"), marked("Pay (about $5) now.", "$5", flags=["FUZZY_START"]))
    desk.press("ArrowRight")
    desk.shows(["$1.2", " million"])
    expect(page.locator(".value")).to_have_text("1200000 USD")
    desk.press(",")
    expect(page.locator(".checks")).to_contain_text("An edge is inside a word.")
    desk.press(".", "Enter", "ArrowLeft", "Shift+ArrowRight")
    assert desk.highlighted() == "about $5)"
    expect(page.locator(".checks")).to_contain_text("A bracket has no partner.")
    desk.press("ArrowDown", "ArrowLeft", "Enter")
    assert desk.saved() == ["$1.2 million", "about $5"]
    expect(page.locator("#everywhere")).to_have_attribute("href", re.compile(r"/queue/apply/\d+/$"))


def test_an_edge_jumps_to_punctuation_or_to_a_lettered_word(desk):
    page = desk.start(marked(PRICE, "$1.2"))
    desk.press("]")
    assert desk.highlighted() == "$1.2 million in all"
    desk.press("Escape", "b", "Shift+B")
    assert desk.highlighted() == "price is $1.2"
    desk.press("e")
    desk.press(page.locator(f'.hint[data-at="{PRICE.index(".", 20)}"]').text_content())
    assert desk.saved() == ["price is $1.2 million in all, payable on signing"]


def test_the_label_and_the_value_can_be_changed_and_a_bad_value_is_explained(desk):
    due = marked("Due on 03/04/2027.", "03/04/2027", label="DATE")
    page = desk.start(marked("Sold to Acme today.", "Acme"), due, due | {"text": "Due by 03/04/2027."})
    desk.press("l", "3", "g")
    expect(page.locator("#guideline")).to_contain_text("Leave out a leading article.")
    desk.press("g", "Enter", "v")
    page.keyboard.type("soonish\n")
    expect(page.locator("#value .bad")).to_contain_text("ISO 8601")
    page.locator("#value input").fill("2027-04-03")
    desk.press("Enter")
    expect(page.locator(".value")).to_have_text("2027-04-03")
    desk.press("Enter")
    desk.press(page.locator(".options button", has_text="2027-03-04").get_attribute("data-key"))
    assert desk.saved("label") == ["ORG", "DATE", "DATE"]
    assert desk.saved("value")[1:] == ["2027-04-03", "2027-03-04"]


def test_spans_are_split_merged_and_given_parts(desk):
    page = desk.start(
        marked("Pay $5 and $6 now.", "$5 and $6"),
        marked("Sold to Acme Holdings today.", "Acme", "Holdings", label="ORG"),
        marked("The North and South banks.", "North", label="ORG"),
    )
    desk.press("x")
    desk.shows(["$5", "$6"])
    desk.press("Enter", "m")
    assert desk.highlighted() == "Acme Holdings"
    desk.press("Enter", "p", "d", "p", "ArrowRight", "Shift+ArrowRight")
    desk.shows(["North", "banks"])
    desk.press("Enter")
    assert desk.saved() == ["$5", "$6", "Acme Holdings", "North banks"]
    desk.press("u", "u")
    desk.shows("Acme")
    assert desk.saved() == ["$5", "$6"]
    expect(page.locator("#left")).to_have_text("3")
    expect(page.locator("#notices p")).to_have_count(0)


def test_a_neighbour_that_is_no_longer_highlighted_is_not_merged(desk):
    page = desk.start(marked("Sold to Acme and Zenith today.", "Acme", "Zenith", label="ORG"))
    desk.press("m")
    expect(page.locator(".merging")).to_contain_text("ORG “Zenith”")
    desk.press("ArrowLeft", "Enter", "Enter")
    assert desk.saved() == ["Acme and", "Zenith"]


def test_a_span_that_was_merged_away_is_not_dealt_again_while_the_merge_is_unsaved(desk):
    page = desk.start(marked("Sold to Acme Holdings today.", "Acme", "Holdings", label="ORG"))
    page.route("**/decision/", lambda route: route.abort())
    desk.press("m")
    with page.expect_response(
        lambda reply: "/more/" in reply.url and reply.request.post_data_json["unsaved"]
    ):
        desk.press("Enter")
    # The page asks again only once it has dealt with that reply.
    with page.expect_request("**/more/", timeout=60_000):
        page.mouse.move(5, 5)
    expect(page.locator("#stage .item")).to_have_count(0)
    page.unroute("**/decision/")
    assert desk.saved() == ["Acme Holdings"]
    expect(page.locator("#notices p")).to_have_count(0)


def test_more_context_lets_an_edge_go_further(desk):
    text = "First. " + "Some filler words. " * 120 + "It costs $5."
    page = desk.start(marked(text, "$5"))
    desk.shows("$5")
    assert len(page.locator(".text").text_content()) < 200
    desk.press("c")
    assert 900 < len(page.locator(".text").text_content()) < 1100
    desk.press("c")
    expect(page.locator(".text")).to_have_text(text)


def test_the_mouse_drags_an_edge_and_selects_anew(desk):
    page = desk.start(marked("👍👍 " + PRICE, "$1.2"))
    desk.shows("$1.2")
    desk.drag(desk.handle("end"), desk.point("million", 0.8))
    assert desk.highlighted() == "$1.2 million"
    page.keyboard.down("Alt")
    desk.drag(desk.handle("start"), desk.point("ice", 0))
    page.keyboard.up("Alt")
    assert desk.highlighted() == "ice is $1.2 million"
    desk.drag(desk.point("signing"), desk.point("payable"))
    assert desk.highlighted() == "payable on signing"
    page.keyboard.down("Control")
    page.mouse.click(*desk.point("price"))
    page.keyboard.up("Control")
    page.get_by_role("button", name="Save").click()
    assert desk.saved() == ["price payable on signing"]


def test_a_finger_drags_an_edge_and_taps_a_word(desk):
    tablet = {"has_touch": True, "viewport": {"width": 820, "height": 1180}}
    page = desk.start(marked(PRICE, "$1.2"), browser=tablet)
    desk.shows("$1.2")
    screen = page.context.new_cdp_session(page)
    path = [("touchStart", desk.handle("end")), *(("touchMove", desk.point("million", n)) for n in (0.5, 1))]
    for kind, (x, y) in path:
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    desk.shows(["$1.2", " million"])
    page.touchscreen.tap(*desk.point("price"))
    desk.shows(["price is ", "$1.2", " million"])
    page.get_by_role("button", name="Save").tap()
    assert desk.saved() == ["price is $1.2 million"]


def test_random_edits_in_awkward_text_store_what_was_highlighted(desk):
    chance = random.Random(7)
    awkward = [
        "👨‍👩‍👧",
        "👍🏽",
        "🇫🇷🇩🇪",
        unicodedata.normalize("NFD", "café"),
        "\r\n",
        "\t",
        "合同于",
        "المبلغ هو",
        "שלום",
    ]
    awkward += ["𝒳𝒴", "<i>&amp;", "किताब", "1,200.50", "fee", "\u00a0", "\n\n", "1️⃣"]

    def noise():
        return "".join(chance.choice(awkward) + chance.choice(["", " "]) for _ in range(12))

    documents = [marked(f"\n{noise()} $75 {noise()}", "$75") for _ in range(12)]
    moves = ["ArrowLeft", "ArrowRight", "Comma", "Period", "BracketLeft", "BracketRight"]
    page, highlighted = desk.start(*documents), []
    for _ in documents:
        desk.press("ArrowDown")
        for _ in range(14):
            page.keyboard.press(chance.choice(["", "Shift+"]) + chance.choice(moves))
        if chance.random() < 0.5:
            x, y = desk.handle("end")
            page.keyboard.down("Alt")
            desk.drag((x, y), (x + chance.randint(-90, 90), y))
            page.keyboard.up("Alt")
        if desk.highlighted().isspace():
            desk.press("Escape")
        highlighted.append(desk.highlighted())
        page.wait_for_timeout(20)
        desk.press("Enter")
    spans = desk.saved(None)
    assert [
        line["text"][s["start"] : s["end"]] for line, s in zip(documents, spans, strict=True)
    ] == highlighted
    assert len(set(highlighted)) > 8
    for line, span in zip(documents, spans, strict=True):
        assert {span["start"], span["end"]} <= set(grapheme_boundaries(line["text"]))


def test_an_arrow_moves_an_edge_the_way_it_points_in_right_to_left_text(desk):
    desk.start(marked("המחיר הוא מאה שקלים בלבד", "מאה"))
    desk.shows("מאה")
    before = desk.handle("end")[0]
    assert before < desk.handle("start")[0]
    desk.press("ArrowLeft")
    assert desk.highlighted() == "מאה שקלים"
    assert desk.handle("end")[0] < before


def test_a_burst_of_keys_or_a_held_key_decides_only_the_item_that_was_shown(desk):
    page = desk.start(*fees(4))
    desk.shows("$1")
    page.wait_for_selector("#stage[data-ready]")
    burst = """keys => keys.forEach(key =>
      document.body.dispatchEvent(new KeyboardEvent("keydown", { bubbles: true, ...key })))"""
    page.evaluate(burst, [{"key": "Enter"}, {"key": "Enter"}, {"key": "r"}, {"key": "s"}])
    page.wait_for_timeout(200)
    page.evaluate(burst, [{"key": "Enter", "repeat": True}])
    assert (desk.saved(), desk.decisions()) == (["$1"], 1)
    desk.shows("$2")


def test_decisions_made_offline_survive_a_reload_and_leave_no_text_in_storage(desk):
    page = desk.start(*fees(4))
    page.route("**/decision/", lambda route: route.abort())
    desk.press("ArrowRight", "Enter", "r", "u", "Enter")
    expect(page.locator("#saving")).to_have_text("4 unsaved")
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    kept = page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert "adjust" in kept
    assert not re.search(r"Fee|year|\$", kept)
    page.reload()
    desk.shows("$3")
    page.unroute("**/decision/")
    assert (desk.saved(), desk.decisions()) == (["$1 a", "$2"], 4)
    assert page.evaluate("localStorage.length") == 0
    expect(page.locator("#notices p")).to_have_count(0)


def test_a_save_whose_reply_was_lost_is_not_doubled(desk):
    page = desk.start(*fees(2))
    page.route("**/decision/", lambda route: (route.fetch(), route.abort()), times=2)
    desk.press("Enter")
    assert (desk.saved(), desk.decisions()) == (["$1"], 1)
    expect(page.locator("#notices p")).to_have_count(0)


def test_decisions_wait_through_an_expired_sign_in_for_their_own_reviewer(desk, stack):
    page = desk.start(*fees(3))
    desk.shows("$1")
    own = page.context.cookies()
    page.context.clear_cookies()
    desk.press("Enter")
    expect(page.locator("#saving")).to_have_text("1 unsaved")
    expect(page.get_by_role("link", name="Sign in again")).to_be_visible()
    page.context.add_cookies(desk.open("reviewer-a").context.cookies())
    with page.expect_response("**/session/"):
        page.evaluate("dispatchEvent(new Event('online'))")
    assert desk.decisions() == 0
    page.context.clear_cookies()
    page.context.add_cookies(own)
    desk.page = page
    assert desk.saved() == ["$1"]


def test_a_conflict_says_who_decided_what(desk, stack):
    page = desk.start(*fees(2))
    desk.shows("$1")
    page.route("**/more/", lambda route: route.abort())
    item = page.locator(".item").get_attribute("data-item")
    stack.api.post(f"/items/{item}/decision", json={"action": "reject"}).raise_for_status()
    desk.press("Enter")
    expect(page.locator("#notices")).to_contain_text("Not saved: accept “$1”. admin already rejected this")
    desk.shows("$2")


def test_a_dispute_goes_to_a_third_person_who_takes_an_answer_with_one_key(desk):
    page = desk.start(marked(PRICE, "$1.2"), double_review_rate=1)
    desk.signed_in("reviewer-b")
    desk.stack.api.put(f"/projects/{desk.slug}/members/reviewer-b", json={"role": "reviewer"})
    desk.press("ArrowRight", "Enter")
    assert desk.saved() == []
    desk.open("reviewer-a")
    desk.shows("$1.2")
    desk.press("Enter")
    assert desk.saved() == []
    page = desk.open("reviewer-b")
    expect(page.locator(".options .reason")).to_have_text(
        ["admin changed it to this.", "reviewer-a accepted it."]
    )
    desk.press("1")
    assert desk.saved() == ["$1.2 million"]


def test_a_referred_item_reaches_an_admin_with_its_comments_and_history(desk):
    desk.start().close()
    desk.upload(marked(PRICE, "$1.2"))
    page = desk.open("reviewer-a")
    desk.press("n")
    page.keyboard.type("See clause 4.\n")
    expect(page.locator(".comments")).to_contain_text("See clause 4.")
    desk.press("a")
    page.keyboard.type("Is the scale in?\n")
    expect(page.get_by_text("Nothing left for you")).to_be_visible()
    page = desk.open("admin")
    expect(page.locator(".comments p")).to_have_text(
        ["reviewer-a See clause 4.", "reviewer-a Is the scale in?"]
    )
    desk.press("h")
    expect(page.locator(".history")).to_contain_text("reviewer-a referred it to an admin")
    desk.press("h", "Enter")
    assert desk.saved() == ["$1.2"]


def test_an_empty_page_picks_up_new_items_and_brings_back_skipped_ones(desk):
    page = desk.start()
    expect(page.get_by_text("Nothing to review yet")).to_be_visible()
    desk.upload(*fees(1))
    desk.shows("$1")
    desk.press("s")
    expect(page.get_by_text("You skipped 1 question.")).to_be_visible()
    desk.press("z")
    desk.shows("$1")


def test_enter_opens_an_escalated_document(desk):
    page = desk.start({"text": "Nothing could be grounded here.", "output": "not a reply {"})
    expect(page.get_by_text("a person must read it")).to_be_visible()
    desk.press("Enter")
    page.wait_for_url(re.compile(r"/documents/\d+/\?item=\d+$"))


def test_a_filter_in_the_address_holds_for_every_item(desk):
    dates = [marked(f"Due on {n} May 2027.", f"{n} May 2027", label="DATE") for n in (1, 2)]
    page = desk.start(*fees(2), *dates)
    page.goto(f"/projects/{desk.slug}/review/?label=DATE")
    desk.press("Enter", "Enter")
    expect(page.get_by_text("Nothing left for you in this filter")).to_be_visible()
    assert desk.saved("label") == ["DATE", "DATE"]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_no_state_of_the_page_violates_wcag(desk, theme):
    doubts = {"flags": ["FUZZY_END"], "alternatives": [MILLION, {"start": 14, "end": 17}]}
    page = desk.start(marked(PRICE + " Then more.", "$1.2", **doubts), browser={"color_scheme": theme})
    for keys in (["ArrowRight"], ["e"], ["Escape", "?"], ["?", "l"], ["1", "v"], ["Escape", "h"], ["h", "s"]):
        desk.press(*keys)
        found = Axe().run(page, options=WCAG)
        assert found.violations_count == 0, found.generate_report()
