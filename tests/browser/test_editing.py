"""The editor where it is hardest: undo, double review, fingers, other scripts, and no network."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import test_documents, test_workbench
from tests.browser.places import box_of
from tests.browser.test_documents import LETTERS, PRICE
from tests.browser.test_records import is_accessible
from tests.cast import marked
from tests.servers import wait_for

reader, desk = test_documents.reader, test_workbench.desk  # Fixtures.

PHONE = {"has_touch": True, "is_mobile": True, "viewport": {"width": 390, "height": 800}}
DOSES = "Give Acme now, and then 5 mg of it."
ROUTES = ["oral", "nasal", "rectal", "topical", "inhaled", "buccal", "ocular", "otic", "dermal", "spinal"]


def swipe(page, *points):
    finger = page.context.new_cdp_session(page)
    for index, (x, y) in enumerate(points):
        touch = {"type": "touchMove" if index else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        finger.send("Input.dispatchTouchEvent", touch)
        page.wait_for_timeout(50)
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def reload(page):
    page.reload()
    page.wait_for_selector("#paper[data-ready]")


def settled(reader):
    """Once every decision is saved, and the page has asked what came of them."""
    reader.saved()
    reader.page.wait_for_timeout(600)


def with_links(reader, *lines, choices=ROUTES, **options):
    page = reader.start(*lines, **options)
    for path, body in (
        ("relation-types/dose", {"from": ["ORG"], "to": ["DOSAGE"]}),
        ("attributes/route", {"label": "ORG", "kind": "choice", "choices": choices}),
    ):
        reader.stack.api.put(f"{reader.root}/{path}", json=body).raise_for_status()
    reload(page)
    return page


def a_dose():
    line = marked(DOSES, "Acme", label="ORG", confidence=0.99, id="a")
    line["spans"] += marked(DOSES, "5 mg", label="DOSAGE", confidence=0.99)["spans"]
    return line


def stored(reader):
    return reader.stack.api.get(f"{reader.root}/documents/a").json()


def test_an_undone_span_can_be_decided_again_however_coarse_the_clock(reader):
    page = reader.start(marked(PRICE, "$1.2"))
    page.add_init_script("const now = performance.now.bind(performance); performance.now = () => now() & ~15")
    reload(page)
    reader.press("j", "Enter")
    settled(reader)
    reload(page)
    reader.press("u")
    expect(page.locator("#status > :visible")).to_have_text("Needs review")
    expect(page.locator("#locked")).to_be_empty()
    reader.press("Shift", "r")
    assert reader.saved(kind="rejected") == ["$1.2"]


def test_an_undo_shows_at_once_without_a_connection(reader):
    page = reader.start(marked(PRICE, "$1.2"))
    reader.press("j", "ArrowRight", "Enter")
    settled(reader)
    page.context.set_offline(True)
    reader.press("u")
    reader.shows("$1.2")
    reader.press("Enter", "u", "r")
    expect(page.locator(".tag.rejected")).to_have_count(1)
    page.context.set_offline(False)
    assert (reader.saved(), reader.saved(kind="rejected")) == ([], ["$1.2"])


def test_the_first_of_two_answers_is_never_shown_as_settled(reader):
    page = with_links(reader, a_dose(), settings={"double_review_rate": 1})
    reader.stack.api.post(
        f"{reader.root}/documents", json={"documents": [marked(PRICE, "$1.2", "Acme")]}
    ).raise_for_status()
    reader.stack.processed(reader.root.split("/")[-1])
    reader.open(1)
    page.context.set_offline(True)
    reader.press("j", "Enter", "j", "r")
    expect(page.locator(".tag.needs_review")).to_have_count(2)
    page.context.set_offline(False)
    settled(reader)
    expect(page.locator(".tag.needs_review")).to_have_count(2)
    expect(page.locator("#locked")).to_contain_text("waiting for another reviewer")
    reader.press("u")
    expect(page.locator("#locked")).to_be_empty()
    settled(reader)

    reader.open(0)
    page.context.set_offline(True)
    page.get_by_role("button", name="Verify the link").click()
    for is_offline in (True, False):
        page.context.set_offline(is_offline)
        if not is_offline:
            settled(reader)
        expect(page.locator("#link-list li")).to_contain_text("you have answered")
        expect(page.locator("#link-list button, #arcs .verified")).to_have_count(0)


def test_the_chosen_span_stays_in_view_when_the_text_is_laid_out_anew(reader):
    page = reader.start({"text": "Unused.", "spans": []}, viewport={"width": 1280, "height": 800})
    filler = "Nothing in this long sentence is worth marking, and it runs on to the very end of its line. "
    page.goto("about:blank")
    page.set_content(f"<p>{filler * 120}</p><p>The fee is $4,500 in all.</p><p>{filler * 30}</p>")
    reader.stack.api.post(f"{reader.root}/imports", files={"file": ("long.pdf", page.pdf())})
    found = wait_for(lambda: reader.stack.api.get(f"{reader.root}/spans").json()["results"], "the fee")
    number = reader.stack.api.get(f"{reader.root}/documents").json()["results"][-1]["number"]
    page.goto(f"{reader.root}/documents/{number}/?span={found[0]['id']}")
    page.wait_for_selector(".leaf[data-ready]")
    for change in (
        lambda: None,
        lambda: reader.press("t"),
        lambda: reader.press("t"),
        lambda: page.set_viewport_size({"width": 1900, "height": 800}),
    ):
        change()
        page.wait_for_timeout(300)
        expect(page.locator(".draft")).to_be_in_viewport()
    reader.press("Escape", "t")
    page.wait_for_timeout(300)
    expect(page.locator(".tag")).to_be_in_viewport()


def test_a_finger_selects_and_taps_low_on_a_phone(reader):
    text = "A line.\n" * 11 + "Pay Acme Holdings Limited $5 now.\n" + "A line.\n" * 30
    page = reader.start(marked(text, "$5"), **PHONE)
    page.evaluate("y => scrollBy(0, y)", reader.point("Acme")[1] - 620)
    swipe(page, *map(reader.point, ("Acme", "me H", "Holdings", "Limited", "ted $")))
    page.locator("#labels button[value=ORG]").tap()
    assert reader.saved() == ["Acme Holdings Limited"]
    draft = box_of(page.locator(".draft").first)
    assert draft["y"] + draft["height"] < box_of(page.locator("#chosen"))["y"]
    reader.press("Escape")
    page.evaluate("y => scrollBy(0, y)", reader.point("$5")[1] - 620)
    page.touchscreen.tap(*reader.point("$5"))
    page.wait_for_timeout(400)
    reader.shows("$5")
    expect(page.locator("dialog[open]")).to_have_count(0)
    is_accessible(page)


def test_the_character_beside_an_edge_can_be_tapped_on_a_card(desk):
    page = desk.start(marked("合同于北京市签订并生效", "北京", label="ORG"), browser=PHONE)
    desk.shows("北京")
    page.touchscreen.tap(*desk.point("市"))
    page.wait_for_timeout(400)
    page.touchscreen.tap(*desk.point("于"))
    assert desk.highlighted() == "于北京市"


def test_the_span_beside_an_edge_can_be_tapped_in_a_document(reader):
    page = reader.start(marked("合同于北京市签订并生效", "北京", "市", label="ORG"), **PHONE)
    reader.press("j")
    page.touchscreen.tap(*reader.point("市"))
    expect(page.locator("#quote")).to_have_text("市")


@pytest.mark.parametrize(
    "text",
    ["تم التوقيع في 12 مارس 2027 في دبي", "It was signed on 12 مارس 2027 in Dubai"],
    ids=["rtl", "ltr"],
)
def test_a_drag_selects_all_that_it_crosses_where_directions_mix(reader, text):
    page = reader.start({"text": text, "spans": []})
    date = "12 مارس 2027"
    boxes = [box for _, box in page.evaluate(LETTERS)[text.index(date) :][: len(date)]]
    middle = boxes[0]["y"] + boxes[0]["height"] / 2
    ends = [(min(box["left"] for box in boxes) + 1, middle), (max(box["right"] for box in boxes) - 1, middle)]
    for start, end in (ends, ends[::-1]):
        reader.drag(start, end)
        expect(page.locator("#quote")).to_have_text(date)
        reader.press("Escape", "Escape")


def test_a_drag_over_two_arabic_lines_keeps_the_numbers_at_its_ends(reader):
    page = reader.start({"text": "تم التوقيع في 12 مارس\nسنة 2027 في دبي", "spans": []})
    reader.drag(reader.point("2 م", 0.9), reader.point("2027", 0.1))
    expect(page.locator("#quote")).to_have_text("12 مارس سنة 2027")


def test_a_drag_on_an_arabic_page_keeps_the_numbers_at_its_ends(reader):
    page = reader.start({"text": "تم في 12 مارس 2027 في دبي", "spans": []})
    page.evaluate("""async () => {
      const { Leaf } = await import("/static/originals/leaf.js");
      const { editor } = await import("/static/workbench/editor/editor.js");
      const placed = (word, n) => [...word, 0, 0.8 - n / 10, 0, 0.88 - n / 10, 1];
      const words = editor.text.passage.words.map(placed);
      const leaf = new Leaf({ number: 1, ratio: 20, band: [0, 1], words });
      document.querySelector(".sheet").append(leaf.element);
    }""")
    leaf = box_of(page.locator(".leaf"))
    reader.drag(*((leaf["x"] + leaf["width"] * across, leaf["y"] + 10) for across in (0.679, 0.401)))
    expect(page.locator("#quote")).to_have_text("12 مارس 2027")


@pytest.mark.parametrize(("button", "back"), [("the ticked", "review"), ("every match", "document")])
def test_undo_takes_back_the_copies_of_a_correction_and_then_the_correction(reader, button, back):
    page = reader.start(*(marked(f"Lot {n} is $1.2 million.", "$1.2") for n in range(3)))
    address = page.url if back == "document" else f"{reader.root}/review/"
    reader.press("j", "ArrowRight", "Enter")
    page.click("#everywhere")
    page.wait_for_load_state()
    if button == "every match":  # Its button is there only when one page cannot list the matches.
        page.locator(".confirm .primary").evaluate("button => button.name = 'everywhere'")
    page.click(".confirm .primary")
    page.wait_for_url("**/queue/bulk/**")
    page.goto(address)
    assert reader.saved() == ["$1.2 million"] * 3
    reader.press("u")
    expect(page.locator("#last")).to_contain_text("Undone")
    assert reader.saved() == ["$1.2 million"]
    expect(page.locator("#told")).not_to_contain_text("not in your queue")
    reader.press("u")
    assert reader.saved() == []


def test_copies_that_were_undone_on_their_own_page_are_not_undone_twice(reader):
    page = reader.start(*(marked(f"Lot {n} is $1.2 million.", "$1.2") for n in range(2)))
    address = page.url
    reader.press("j", "r")
    page.click("#everywhere")
    page.wait_for_load_state()
    page.click(".confirm .primary")
    page.wait_for_url("**/queue/bulk/**")
    page.get_by_role("button", name="Undo all").click()
    expect(page.locator("h1")).to_contain_text("then undone")
    page.goto(address)
    assert reader.saved(kind="rejected") == ["$1.2"]
    reader.press("u")
    assert reader.saved(kind="rejected") == []


def test_no_key_that_finishes_a_document_drops_a_selection(reader):
    page = reader.start({"text": "Acme pays.", "spans": []})
    reader.press("i", "f")
    expect(page.locator("#told")).to_contain_text("Press Enter to add")
    page.goto(f"{reader.root}/annotate/")
    page.wait_for_selector("#paper[data-ready]")
    reader.press("i")
    for key in ("Space", "f", "s"):
        page.wait_for_timeout(200)
        reader.press(key)
        expect(page.locator("#told")).to_contain_text("Press Enter to add")
    reader.press("Enter", "3", "Space")
    page.wait_for_selector("#nothing")
    assert [(line["complete"], line["spans"][0]["text"]) for line in reader.export()] == [(True, "Acme")]


def test_a_span_that_is_added_offline_is_corrected_linked_and_described_there(reader):
    page = with_links(reader, marked(DOSES, "5 mg", label="DOSAGE", confidence=0.99, id="a"))
    page.context.set_offline(True)
    reader.press("i", "Enter", "3", "r", "u", "u")
    expect(page.locator(".tag")).to_have_count(1)
    reader.press("Escape", "i", "ArrowRight", "Enter", "3", "ArrowRight", "Enter", "c", "1", "y", "1", "2")
    expect(page.locator("#link-list li > span")).to_have_text("“Acme now” dose → “5 mg”")
    expect(page.locator("#arcs path")).to_have_count(1)
    expect(page.locator("#described")).to_have_text("route: nasal")
    page.context.set_offline(False)
    settled(reader)
    document = stored(reader)
    assert [(span["text"], span["attributes"]) for span in document["spans"]] == [
        ("Acme now", {"route": "nasal"}),
        ("5 mg", {}),
    ]
    assert [link["status"] for link in document["relations"]] == ["verified"]
    expect(page.locator("#arcs path")).to_have_count(1)

    page.context.set_offline(True)
    reader.press("u", "u", "j", "k")
    expect(page.locator("#arcs path")).to_have_count(0)
    expect(page.locator("#described")).to_be_empty()


def test_what_was_done_to_a_new_span_is_reported_with_it_if_the_span_is_refused(reader):
    page = reader.start({"id": "a", "text": DOSES, "spans": []})
    page.context.set_offline(True)
    reader.press("i", "Enter", "3", "ArrowRight", "Enter")
    reader.stack.api.delete(f"{reader.root}/documents/a").raise_for_status()
    page.context.set_offline(False)
    expect(page.locator("#notices p")).to_contain_text(
        ["Not saved: add “Give”", "Not saved: change “Give Acme”"]
    )
    expect(page.locator(".tag")).to_have_count(0)


def test_a_long_list_of_choices_is_shown_whole_and_narrowed_by_typing(reader):
    page = with_links(reader, a_dose())
    reader.press("j", "y", "1")
    choices = page.locator("#numbered li:visible bdi")
    expect(choices).to_have_text([*ROUTES, "Not set"])
    is_accessible(page)
    page.keyboard.type("SPI")
    expect(choices).to_have_text(["spinal"])
    reader.press("Enter")
    reader.saved()
    assert stored(reader)["spans"][0]["attributes"] == {"route": "spinal"}


def test_digits_are_typed_where_the_choices_of_a_long_list_are_numbers(reader):
    page = with_links(reader, a_dose(), choices=[str(number) for number in range(20, 0, -1)])
    reader.press("j", "y", "1", "2", "Enter")
    expect(page.locator("#described")).to_have_text("route: 2")


def test_the_card_of_an_attribute_offers_every_choice(reader):
    page = with_links(reader, {"text": "Unused.", "spans": []}, choices=[*ROUTES, "vaginal"])
    line = marked(DOSES, "Acme", label="ORG", attributes={"route": "oral"})
    reader.stack.api.post(f"{reader.root}/imports", files={"file": ("more.jsonl", json.dumps(line))})
    wait_for(lambda: reader.stack.api.get(reader.root).json()["counts"]["open_items"] == 2, "the attribute")
    page.goto(f"{reader.root}/review/")
    page.wait_for_selector("#stage[data-ready]")
    reader.press("Enter")
    page.wait_for_selector("#stage[data-ready] h2.question")
    reader.press("v")
    offered = page.locator("#value input").evaluate(
        "input => [...input.list?.options ?? []].map(o => o.value)"
    )
    assert offered == [*ROUTES, "vaginal"]


def test_a_kind_of_link_that_is_added_later_is_proposed_and_the_page_says_so(reader):
    page = reader.start(a_dose())
    page.goto(f"{reader.root}/settings/links/")
    page.fill("[name=link-name]", "dose")
    page.check("[name=link-sources][value=ORG]")
    page.check("[name=link-targets][value=DOSAGE]")
    page.get_by_role("button", name="Save the kind of link").click()
    expect(page.get_by_text("are being proposed")).to_be_visible()
    page.goto(f"{reader.root}/review/")
    expect(page.locator("h2.question")).to_have_text("Is this link right? “Acme” dose → “5 mg”")
