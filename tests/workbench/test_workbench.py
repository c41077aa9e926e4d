"""The review page's server side: what it shows to whom, and what its calls do."""

import html
import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from reviewapp.review.models import Decision, Item, Span
from reviewapp.workbench.passages import passage
from tests.cast import marked

PAGE = "/projects/deals/review/"
PRICE = "The price is $1.2 million in all."
MILLION = {"start": 13, "end": 25, "confidence": 0.37, "rationale": "Includes the scale."}


def cards(markup):
    return [json.loads(html.unescape(data)) for data in re.findall(r"data-card='([^']*)'", markup)]


def open_page(cast, user=None):
    client = cast.browser(user or cast.reviewer)
    markup = client.get(PAGE).content.decode()
    return client, markup, cards(markup)


def call(client, path, key=None, **body):
    headers = {"Accept": "application/json"} | ({"Idempotency-Key": key} if key else {})
    return client.post(f"{PAGE}{path}/", body, content_type="application/json", headers=headers)


def fees(count):
    return [marked(f"Fee {n} is ${n}.", f"${n}") for n in range(1, count + 1)]


def test_the_page_holds_the_first_item_with_its_doubt_and_its_alternatives(cast):
    cast.upload(marked(PRICE, "$1.2", confidence=0.61, flags=["FUZZY_END"], alternatives=[MILLION]))
    markup = open_page(cast)[1]
    assert "The price is <mark>$1.2</mark> million in all." in markup
    assert re.search(r'data-edge="end".*in doubt', markup, re.DOTALL)
    assert re.search(r"<ins>.*? million</ins>", markup)
    for shown in ("It may end somewhere else.", "61%", "37%", "Includes the scale.", "1200000 USD"):
        assert shown in markup


def test_hidden_scores_hide_the_reasons_but_not_the_edge_or_the_alternatives(cast):
    cast.configure(hide_scores=True)
    doubts = {"flags": ["FUZZY_END"], "alternatives": [MILLION], "end_confidence": 0.62, "notes": "Unsure."}
    cast.upload(marked(PRICE, "$1.2", confidence=0.61, **doubts))
    markup = open_page(cast)[1]
    assert re.search(r'data-edge="end".*in doubt', markup, re.DOTALL)
    assert "Includes the scale." in markup
    assert not re.search(r"(61|62|37)%|0\.(61|62|37)\b|Unsure|Why it is here|onfidence", markup)


def test_hidden_scores_hide_that_an_item_is_a_spot_check(cast):
    cast.configure(spot_check_rate=1)
    cast.upload(marked("It costs $40.", "$40", confidence=0.99))
    assert "A spot check" in open_page(cast)[1]
    cast.configure(hide_scores=True)
    _, markup, shown = open_page(cast)
    assert len(shown) == 1
    assert not re.search("spot.check|auto.accepted", markup, re.IGNORECASE)


def test_markup_in_a_document_stays_text(cast):
    text = "</template><script>alert('$5')</script>"
    cast.upload(marked(text, "$5", id="<b>name</b>"))
    _, markup, [card] = open_page(cast)
    assert "<script>alert" not in markup
    assert "<b>name" not in markup
    assert card["passage"]["text"] == text


def test_a_short_queue_is_shared_and_no_item_is_held_twice(cast):
    cast.upload(*fees(3))
    held = [
        [card["id"] for card in open_page(cast, user)[2]] for user in (cast.reviewer, cast.second, cast.third)
    ]
    assert [len(ids) for ids in held] == [1, 1, 1]
    assert len({ids[0] for ids in held}) == 3


def test_a_page_that_closes_does_not_release_what_its_successor_holds(cast):
    cast.upload(*fees(1))
    client, _, [card] = open_page(cast)
    first = Item.objects.get().lease_ends
    Item.objects.update(lease_ends=first + timedelta(seconds=1))
    call(client, "release", held=[card["id"]], until=first.isoformat())
    assert Item.objects.get().holder == cast.reviewer
    call(client, "release", held=[card["id"]], until=(first + timedelta(seconds=1)).isoformat())
    assert Item.objects.get().holder is None


def test_a_page_keeps_an_item_that_another_tab_let_go_unless_someone_has_taken_it(cast):
    cast.upload(*fees(6))
    client, _, (first, second) = open_page(cast)
    held = [first["id"], second["id"]]
    call(client, "release", held=held, until="2999-01-01T00:00:00Z")
    taken = cast.api(cast.second).post("/api/v1/projects/deals/queue/next").json()["id"]
    assert list(call(client, "more", held=held).json()["lost"]) == [str(taken)]
    assert Item.objects.get(id=second["id"]).holder == cast.reviewer


def test_a_late_renewal_does_not_take_back_a_skipped_item(cast):
    cast.upload(*fees(1))
    client, _, [card] = open_page(cast)
    call(client, "decision", key="k", item=card["id"], action="skip")
    assert list(call(client, "more", held=[card["id"]]).json()["lost"]) == [str(card["id"])]
    assert Item.objects.get().holder is None


def test_asking_for_more_renews_leases_and_names_who_took_a_lost_item(cast):
    cast.upload(*fees(6))
    client, _, (first, second) = open_page(cast)
    Item.objects.update(lease_ends=timezone.now() - timedelta(minutes=1))
    cast.decide("reject", user=cast.second)
    reply = call(client, "more", held=[first["id"], second["id"]]).json()
    assert "reviewer-b already rejected this" in reply["lost"][str(first["id"])]
    assert Item.objects.get(id=second["id"]).lease_ends > timezone.now()


def test_a_repeated_save_decides_once_and_is_undone_by_its_key(cast):
    cast.upload(marked(PRICE, "$1.2"))
    client, _, [card] = open_page(cast)
    body = {
        "item": card["id"],
        "action": "adjust",
        "parts": [[13, 25]],
        "keystrokes": 2,
        "time_spent_ms": 900,
    }
    first, second = (call(client, "decision", key="k", **body).json() for _ in range(2))
    decision = Decision.objects.get()
    assert first == second
    assert first["everywhere"] == f"/projects/deals/queue/apply/{decision.id}/"
    assert (decision.keystrokes, decision.time_spent_ms) == (2, 900)
    assert cast.spans() == [("$1.2 million", "verified")]
    undone = call(client, "decision", key="u", item=card["id"], action="undo", of="k").json()
    assert cards(undone["cards"][0])[0]["parts"] == [[13, 17]]
    assert cast.spans() == [("$1.2", "needs_review")]


def test_the_second_reviewer_sees_nothing_of_the_first_and_the_third_sees_both(cast):
    cast.configure(double_review_rate=1)
    cast.upload(marked(PRICE, "$1.2"))
    cast.decide("adjust", end=25, comment="The scale belongs to it.")
    _, markup, [card] = open_page(cast, cast.second)
    assert "reviewer-a" not in markup
    assert "belongs" not in markup
    assert (card["parts"], card["options"], card["neighbours"][0]["parts"]) == ([[13, 17]], [], [[13, 17]])
    cast.decide("reject", user=cast.second)
    client, markup, [card] = open_page(cast, cast.third)
    assert "reviewer-a changed it to this." in markup
    assert "reviewer-b rejected it." in markup
    assert call(client, "decision", item=card["id"], **card["options"][0]["request"]).status_code == 200
    assert cast.spans() == [("$1.2 million", "verified")]


def test_an_answer_far_from_the_span_is_shown_whole(cast):
    cast.configure(double_review_rate=1)
    cast.upload(marked("$5 " + "and so on " * 400 + "or $77.", "$5"))
    cast.decide("adjust", start=4006, end=4009)
    cast.decide("accept", user=cast.second)
    assert "$77</ins>" in open_page(cast, cast.third)[1]


def test_the_readings_of_an_open_date_are_options_that_quote_nothing(cast):
    cast.upload(marked("Due on 03/04/2027.", "03/04/2027", label="DATE"))
    client, markup, [card] = open_page(cast)
    assert [option["request"] for option in card["options"]] == [
        {"action": "accept", "reading": n} for n in (0, 1)
    ]
    call(client, "decision", item=card["id"], action="accept", reading=1)
    assert Span.objects.get().value == re.findall(r"<code>(2027-0[34]-0[34])</code>", markup)[1]


def test_a_draft_is_read_and_checked(cast):
    cast.upload(marked("Pay ($1.2 million) now.", "$1.2"))
    client, _, [card] = open_page(cast)

    def read(start, end, **more):
        return call(client, "read", document=card["document"], parts=[[start, end]], label="MONEY", **more)

    assert read(5, 17).json() == {"value": "1200000 USD", "typed": True, "problems": []}
    assert "A bracket has no partner." in read(5, 18).json()["problems"]
    assert "An edge is inside a word." in read(5, 13).json()["problems"]
    assert "Type an amount" in read(5, 17, value="plenty").json()["detail"]


@pytest.mark.parametrize(
    "body",
    [
        {"action": "dance"},
        {"action": "adjust", "parts": [[9, 3]]},
        {"action": "adjust", "parts": [[0, 9999]]},
        {"action": "adjust", "label": "a\0"},
        {"action": "choose", "alternative": 4},
        {"action": "split", "pieces": [[[13, 14]]]},
        {"action": "merge"},
        {"action": "accept", "keystrokes": "many"},
    ],
)
def test_a_bad_decision_is_refused_and_changes_nothing(cast, body):
    cast.upload(marked(PRICE, "$1.2"))
    client, _, [card] = open_page(cast)
    assert call(client, "decision", item=card["id"], **body).status_code == 422
    assert cast.spans() == [("$1.2", "needs_review")]


def test_an_auditor_is_leased_nothing_and_an_outsider_sees_no_page(cast):
    cast.upload(*fees(1))
    client, markup, _ = open_page(cast, cast.auditor)
    assert "Auditors do not review" in markup
    assert call(client, "more").status_code == 403
    assert Item.objects.get().holder is None
    assert cast.browser(cast.outsider).get(PAGE).status_code == 404


def test_an_empty_queue_says_why(cast):
    assert "Nothing to review yet" in open_page(cast)[1]
    cast.upload(*fees(1))
    cast.decide("skip")
    client, markup, _ = open_page(cast)
    assert "You skipped 1 question." in markup
    assert call(client, "bring-back").json() == {"count": 1}
    cast.decide("accept")
    assert "All is reviewed" in open_page(cast)[1]


def test_a_passage_offers_no_edge_inside_a_word_or_an_emoji_that_the_excerpt_cut():
    found = passage("\u200d👧 cafe\u0301 costs mu", offset=10, document_length=99)
    assert (found["text"], found["offset"]) == ("cafe\u0301 costs", 13)
    assert (found["words"], found["inside"]) == ([(13, 18), (19, 24)], [17])
