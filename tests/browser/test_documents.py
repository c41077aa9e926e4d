"""The page of one document, the lists and bulk decisions in Chromium, against a real server."""

import json
import random
import re
import secrets
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from extraction.text.words import grapheme_boundaries
from tests.browser.places import box_of
from tests.cast import marked
from tests.servers import wait_for

PRICE = "The price is $1.2 million, due to Acme Holdings on 2 May 2027."
MILLION = {"start": 13, "end": 25, "confidence": 0.3, "rationale": "Includes the scale."}
ESCALATED = {
    "text": "Pay Acme now, or pay Acme $40 later.",
    "output": "`Acme` is ORG found in `to Acme`\n`$40` is MONEY",
}
CASES = [json.loads(line) for line in Path(__file__).with_name("offsets.jsonl").read_bytes().splitlines()]
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}

# Each character that has a box on the screen, with that box. It knows nothing of the page's offsets.
LETTERS = """() => [...document.querySelectorAll("#text span")].flatMap(({ firstChild }) =>
  [...new Intl.Segmenter().segment(firstChild.data)].map(({ segment, index }) => {
    const range = new Range();
    range.setStart(firstChild, index);
    range.setEnd(firstChild, index + segment.length);
    return [segment, [...range.getClientRects()].find(box => box.width) ?? range.getBoundingClientRect()];
  }))"""
COVERED = f"""selector => {{
  const boxes = [...document.querySelectorAll(selector)].map(node => node.getBoundingClientRect());
  const within = (x, y) => boxes.some(b => b.left < x && x < b.right && b.top < y && y < b.top + 22);
  const covered = ({LETTERS})().filter(([, b]) => within(b.x + b.width / 2, b.y + b.height / 2));
  return covered.map(([letter]) => letter).join("");
}}"""


def unspaced(text):
    return "".join(text.split())


class Reader:
    """A project of its own, and a page on it."""

    def __init__(self, stack, signed_in):
        self.stack, self.signed_in, self.errors = stack, signed_in, []
        self.root = f"/projects/read-{secrets.token_hex(4)}"

    def start(self, *documents, settings=None, **options):
        slug = self.root.split("/")[-1]
        project = {
            "slug": slug,
            "labels": ["MONEY", "DATE", "ORG", "DOSAGE"],
            "threshold": 0.9,
            "spot_check_rate": 0,
        } | (settings or {})
        self.stack.api.post("/projects", json=project).raise_for_status()
        file = ("notes.jsonl", "\n".join(map(json.dumps, documents)))
        self.stack.api.post(f"{self.root}/imports", files={"file": file}).raise_for_status()
        self.stack.processed(slug)
        self.page = self.signed_in(**options)
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.open(0)
        return self.page

    def open(self, index):
        self.page.goto(f"{self.root}/documents/")
        self.page.locator(".title a").nth(index).click()
        self.page.wait_for_selector("#paper[data-ready]")

    def press(self, *keys):
        """As a person would: a span is on show for a moment before it is decided."""
        for key in keys:
            if key in ("Enter", "r") or key.isdigit():
                self.page.wait_for_timeout(170)
            self.page.keyboard.press(key)

    def shows(self, quote):
        expect(self.page.locator("#quote")).to_have_text(quote, timeout=30_000)

    def covered(self, selector=".draft"):
        return unspaced(self.page.evaluate(COVERED, selector))

    def point(self, words, share=0.5):
        letters = self.page.evaluate(LETTERS)
        at = next(
            i for i in range(len(letters)) if "".join(s for s, _ in letters[i : i + 40]).startswith(words)
        )
        box = letters[at][1]
        return box["x"] + box["width"] * share, box["y"] + box["height"] / 2

    def handle(self, edge):
        box = box_of(self.page.locator(f".handle.{edge}"))
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def export(self, kind="eval"):
        lines = self.stack.api.get(f"{self.root}/exports/{kind}").content.splitlines()
        return [json.loads(line) for line in lines]

    def saved(self, *fields, kind="spans"):
        expect(self.page.locator("#saving")).to_have_text("All saved", timeout=30_000)
        spans = [span for document in self.export() for span in document.get(kind, [])]
        return [tuple(span[name] for name in fields) if fields else span["text"] for span in spans]


@pytest.fixture
def reader(stack, signed_in):
    reader = Reader(stack, signed_in)
    yield reader
    assert not reader.errors


def test_spans_are_fixed_rejected_added_and_undone_by_keyboard(reader):
    line = marked(PRICE, "$1.2", "Acme", label="ORG", confidence=0.99)
    page = reader.start(line)
    expect(page.locator(".tag.auto_accepted")).to_have_count(2)
    reader.press("j", "ArrowRight", "l", "1")
    expect(page.locator("#meaning")).to_have_text("1200000 USD")
    reader.press("j")
    expect(page.locator("#told")).to_contain_text("Press Enter to save")
    reader.press("Enter", "j", "r", "i", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight")
    reader.shows("2 May 2027")
    reader.press("Enter", "2")
    assert reader.saved("text", "label", "value") == [
        ("$1.2 million", "MONEY", "1200000 USD"),
        ("2 May 2027", "DATE", "2027-05-02"),
    ]
    assert reader.saved(kind="rejected") == ["Acme"]
    page.reload()
    page.wait_for_selector("#paper[data-ready]")
    reader.press("u", "u")
    assert (reader.saved(), reader.saved(kind="rejected")) == (["$1.2 million"], [])
    expect(page.locator(".tag")).to_have_count(2)


def test_an_alternative_a_label_a_value_and_a_part_each_have_a_key(reader):
    line = marked(PRICE, "$1.2", alternatives=[MILLION])
    line["spans"] += marked(PRICE, "due")["spans"]
    page = reader.start(line)
    reader.press("Enter", "1", "Enter", "p", "l", "3", "v")
    page.keyboard.type("Acme")
    reader.press("Enter")
    expect(page.locator("dialog[open]")).to_have_count(0)
    reader.press("Enter")
    assert reader.saved("text", "label", "value") == [
        ("$1.2 million", "MONEY", "1200000 USD"),
        ("due Acme", "ORG", "Acme"),
    ]
    expect(page.locator(".tag", has_text="ORG")).to_have_text(["ORG 1/2", "ORG 2/2"])


def test_a_quick_second_enter_does_not_accept_a_span_unseen(reader):
    page = reader.start(marked(PRICE, "$1.2"))
    page.evaluate(
        "for (const _ of 'ab') paper.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', bubbles: 1}))"
    )
    reader.shows("$1.2")
    assert reader.saved() == []


def test_the_mouse_selects_to_add_and_drags_an_edge(reader):
    page = reader.start(marked(PRICE, "$1.2"))
    reader.drag(reader.point("cme"), reader.point("ings"))
    page.click("#labels button[value=ORG]")
    assert reader.saved() == ["Acme Holdings"]
    page.click(".tag.needs_review")
    reader.drag(reader.handle("end"), reader.point("on,"))
    page.click(".bar .primary")
    assert reader.saved() == ["$1.2 million", "Acme Holdings"]
    page.keyboard.down("Alt")
    reader.drag(reader.point("May", 0.1), reader.point("27.", 0.1))
    page.keyboard.up("Alt")
    page.click("#labels button[value=DATE]")
    assert reader.saved()[-1] == "May 20"


def test_a_finger_drags_an_edge(reader):
    page = reader.start(marked(PRICE, "$1.2"), has_touch=True, viewport={"width": 820, "height": 1000})
    page.touchscreen.tap(*reader.point("1.2"))
    (x, y), (to, _) = reader.handle("end"), reader.point("on,")
    finger = page.context.new_cdp_session(page)
    for kind, at in (("touchStart", x), ("touchMove", (x + to) / 2), ("touchMove", to), ("touchEnd", None)):
        points = [{"x": at, "y": y}] if at else []
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    reader.shows("$1.2 million")


def test_awkward_text_is_highlighted_and_stored_at_the_right_offsets(reader):
    reader.start(*CASES)
    for index, case in enumerate(CASES):
        reader.open(index)
        assert reader.covered(".bracket") == unspaced(case["spans"][0]["text"]), case["id"]
        reader.press("j", "Enter")
        reader.saved()
    fields = ("start", "end", "text")
    assert reader.saved(*fields) == [tuple(case["spans"][0][name] for name in fields) for case in CASES]


def test_random_edits_store_what_was_highlighted(reader):
    chance = random.Random(4)
    words = [
        "👨‍👩‍👧",
        "cafe\u0301",
        "🇫🇷🇩🇪",
        "𝒜𝒷",
        "合同于",
        "<b>&lt;",
        "a\r\nb",
        "\tx",
        "1,200.50",
        "नमस्ते",
        "المبلغ",
    ]
    texts = [" ".join(["so", *chance.sample(words, 8), "HERE", *chance.sample(words, 8)]) for _ in range(6)]
    reader.start(*(marked(text, "HERE", label="ORG") for text in texts))
    moves = ["ArrowRight", "ArrowRight", "Shift+ArrowLeft", "ArrowLeft", ".", ".", ",", "<", "<", ">"]
    highlighted = []
    for index in range(len(texts)):
        reader.open(index)
        reader.press("j", "ArrowRight", "Shift+ArrowLeft", *chance.choices(moves, k=12))
        highlighted.append(reader.covered())
        reader.press("Enter")
        reader.saved()
    for text, shown, (start, end) in zip(texts, highlighted, reader.saved("start", "end"), strict=True):
        assert unspaced(text[start:end]) == shown
        assert {start, end} <= set(grapheme_boundaries(text))


def test_nested_and_overlapping_spans_each_have_a_label_that_covers_nothing(reader):
    text = "To the Bank of North America Holdings pay $9, $8 or $7. " * 2
    quotes = ("Bank of North America", "North America", "America Holdings", "America", "$9", "$8", "$7")
    spans = [
        marked(text, quote, label=label)["spans"][0]
        for quote, label in zip(quotes, ["ORG", "DATE", "DOSAGE", *["MONEY"] * 4], strict=True)
    ]
    page = reader.start({"text": text, "spans": spans}, viewport={"width": 820, "height": 900})
    tags = [box_of(tag) for tag in page.locator(".tag").all()]
    others = tags + [box for letter, box in page.evaluate(LETTERS) if letter.strip()]
    assert len(tags) == page.locator(".bracket.left").count() == page.locator(".bracket.right").count() == 7
    for a in tags:
        for b in others:
            apart = [
                a[at] + a[size] <= b[at] + 1 or b[at] + b[size] <= a[at] + 1
                for at, size in (("x", "width"), ("y", "height"))
            ]
            assert a is b or any(apart)


def test_an_escalated_document_is_finished_with_its_candidates_and_leads_back_to_the_queue(reader):
    page = reader.start(ESCALATED)
    page.goto(f"{reader.root}/queue/")
    page.click("text=Read the whole document")
    page.wait_for_selector("#paper[data-ready]")
    page.click("#show-replies")
    expect(page.locator("#replies pre")).to_have_text(ESCALATED["output"])
    reader.press("Escape")
    page.focus("#paper")
    reader.press("2", "1")
    assert [span for span in reader.saved("start", "label") if span[1] == "ORG"] == [(4, "ORG"), (21, "ORG")]
    reader.press("Enter", "Enter", "f", "Enter")
    page.wait_for_url(re.compile(r"/review/$"))
    assert reader.export()[0]["complete"] is True
    assert reader.stack.api.get(reader.root).json()["counts"]["open_items"] == 0


def test_a_long_document_is_walked_and_searched_across_its_windows(reader):
    text = "👍 Pay $1 first.\n" + "Nothing to mark on this line.\n" * 2_000 + "Then $2 to Zenith Oil.\n"
    page = reader.start(marked(text, "$1", "$2"))
    reader.press("j", "j")
    reader.shows("$2")
    expect(page.locator(".draft")).to_be_in_viewport()
    page.wait_for_selector("#paper[data-ready]")
    reader.press("k")
    reader.shows("$1")
    reader.press("/")
    page.keyboard.type("zenith oil\n")
    reader.shows("Zenith Oil")
    reader.press("Enter", "3")
    assert reader.saved("start", "text") == [(text.index("Zenith"), "Zenith Oil")]


def test_a_pdf_shows_its_page_numbers(reader):
    page = reader.start({"text": "Unused.", "spans": []})
    page.goto("about:blank")
    page.set_content('<p>The first page.</p><p style="break-before: page">The second page.</p>')
    file = ("scan.pdf", page.pdf())
    reader.stack.api.post(f"{reader.root}/imports", files={"file": file}).raise_for_status()
    wait_for(lambda: len(reader.export("records")) == 2, "the PDF")
    reader.open(1)
    expect(page.locator(".page")).to_have_text(["p. 1", "p. 2"])
    reader.drag(reader.point("second"), reader.point("cond"))
    page.click("#labels button[value=ORG]")
    reader.saved()
    assert reader.covered(".bracket") == "second"
    number = box_of(page.locator(".page").last)
    assert reader.point("The first")[1] < number["y"] < reader.point("The second")[1]


def test_decisions_made_without_a_connection_are_saved_once_it_is_back(reader):
    page = reader.start(marked(PRICE, "$1.2", "Acme"))
    page.context.set_offline(True)
    reader.press("j", "Enter", "j", "r")
    expect(page.locator("#saving")).to_have_text("2 unsaved")
    expect(page.locator("#offline")).to_be_visible()
    page.context.set_offline(False)
    assert (reader.saved(), reader.saved(kind="rejected")) == (["$1.2"], ["Acme"])


def test_a_conflict_says_who_decided_and_shows_their_answer(reader):
    page = reader.start(marked(PRICE, "$1.2"))
    item = reader.stack.api.post(f"{reader.root}/queue/next").json()
    reader.stack.api.post(f"/items/{item['id']}/decision", json={"action": "reject"}).raise_for_status()
    reader.press("j", "Enter")
    expect(page.locator("#notices")).to_contain_text("Not saved: accept “$1.2”. admin already rejected")
    reader.press("j", "k")
    page.reload()
    expect(page.locator("#notices")).to_contain_text("Not saved: accept “$1.2”")
    expect(page.locator("#saving")).to_have_text("1 not saved")
    expect(page.locator(".tag.rejected")).to_have_count(1)


def test_an_auditor_can_look_but_no_key_decides(reader):
    address = reader.start(marked(PRICE, "$1.2")).url
    reader.page = page = reader.signed_in("auditor-d")
    reader.stack.api.put(f"{reader.root}/members/auditor-d", json={"role": "auditor"}).raise_for_status()
    page.on("pageerror", lambda error: reader.errors.append(error))
    page.goto(address)
    page.wait_for_selector("#paper[data-ready]")
    reader.press("j", "ArrowRight", "Enter", "r", "i")
    reader.shows("$1.2")
    expect(page.locator(".tag.needs_review")).to_have_count(1)
    page.click("text=History and evidence")
    assert "/audit/spans/" in page.url


def test_a_correction_is_applied_everywhere_and_undone_by_keyboard(reader):
    page = reader.start(*(marked(f"Lot {n} is $1.2 million.", "$1.2") for n in range(4)))
    reader.press("j", "ArrowRight", "Enter")
    expect(page.locator("#everywhere")).to_be_visible()
    reader.press("w")
    expect(page.locator("h1")).to_have_text("Correct 3 more values in the same way?")
    page.get_by_role("checkbox").last.press("Space")
    page.press(".confirm .primary", "Enter")
    expect(page.locator("h1")).to_have_text("2 values adjusted in bulk")
    assert [len(document["spans"]) for document in reader.export("records")] == [1, 1, 1, 0]
    page.get_by_role("button", name="Undo all").press("Enter")
    expect(page.locator("h1")).to_contain_text("then undone")
    assert [len(document["spans"]) for document in reader.export("records")] == [1, 0, 0, 0]


def test_a_filter_stays_in_the_address_for_reviewing_and_for_accepting(reader):
    page = reader.start(marked(PRICE, "$1.2"), marked("By 3 May 2027.", "3 May 2027", label="DATE"))
    page.goto(f"{reader.root}/queue/")
    page.select_option("#by-label", "DATE")
    page.press("[name=q]", "Enter")
    page.click("text=Review these")
    expect(page.locator(".text mark")).to_have_text("3 May 2027")
    page.click("text=Change the filter")
    page.click("text=Accept these")
    page.click(".confirm .primary")
    expect(page.locator("h1")).to_have_text("1 value accepted in bulk")
    assert [len(document["spans"]) for document in reader.export("records")] == [0, 1]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 390)])
def test_axe_finds_nothing_on_any_page(reader, scheme, width):
    lots = [marked(f"Lot {n}: $1.2 million", "$1.2") for n in range(2)]
    first = marked(PRICE, "$1.2", "Acme", alternatives=[MILLION])
    first["spans"] += marked(PRICE, "2 May 2027", label="DATE", confidence=0.99)["spans"]
    page = reader.start(
        first, ESCALATED, *lots, color_scheme=scheme, viewport={"width": width, "height": 900}
    )

    def check():
        page.wait_for_load_state()
        found = Axe().run(page, options=WCAG)
        assert not found.violations_count, page.url + found.generate_report()

    reader.press("j", "j", "r", "k")
    check()
    reader.press("1")
    reader.saved()
    reader.press("?")
    check()
    reader.press("Escape")
    page.click("#everywhere")
    check()
    page.click(".confirm .primary")
    check()
    reader.open(1)
    check()
    for path in (
        "queue/",
        "queue/?q=none",
        "queue/team/",
        "queue/accept/",
        "documents/?q=lot",
        "documents/spans/",
    ):
        page.goto(f"{reader.root}/{path}")
        check()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
