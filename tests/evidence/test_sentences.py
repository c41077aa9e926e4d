"""The trail's page and its table say what happened, with the values."""

import re

import pytest

from extraction.labels import Label
from reviewapp.audit import chain
from reviewapp.audit.models import Access
from reviewapp.documents.models import Document
from reviewapp.projects.setup import save_label
from reviewapp.review.models import Answer, Span
from tests.cast import marked
from tests.evidence.packages import PAGES, assert_all_agrees, package, report_rows, sentences, table, unzipped
from tests.records.leases import approve, changed, decide, declare, line, send, undo

TEXT = "Net 104.00 EUR, total 140.00 EUR."


@pytest.fixture
def corrected(cast):
    save_label(project=cast.project, user=cast.admin, label=Label("total", value_type="money", field="one"))
    cast.upload(marked(TEXT, "104.00 EUR", label="total", id="invoice-3"), model="prompt-v1")
    anna = cast.member("anna", "reviewer")
    cast.correction = cast.decide("adjust", user=anna, start=22, end=32, comment="That was the <b>net</b>.")
    return cast


def test_a_correction_has_both_values_on_the_page_and_in_the_table(corrected):
    said = "anna changed the total of invoice-3 from 104.00 EUR to 140.00 EUR"
    assert sentences(corrected, action="decision") == [said]
    assert "That was the &lt;b&gt;net&lt;/b&gt;." in corrected.browser().get(f"{PAGES}/").text
    [row] = table(corrected, action="decision")
    cells = [row[name] for name in ("what_happened", "field", "before", "after", "quote", "comment")]
    assert cells == [said, "total", "104 EUR", "140 EUR", "140.00 EUR", "That was the <b>net</b>."]
    for row in table(corrected):
        del row["hash"], row["previous"]
        assert not re.search("[0-9a-f]{64}", str(row)), row


def test_an_event_keeps_the_value_that_it_was_about(corrected):
    send(corrected, "POST", f"/api/v1/decisions/{corrected.correction.id}/undo")
    decide(corrected, "total", "accept", id="invoice-3")
    decide(corrected, "total", "adjust", id="invoice-3", value="9.50 EUR")
    assert sentences(corrected, action="decision")[1:] == [
        "admin undid anna’s decision on the total of invoice-3, which is 104.00 EUR again",
        "admin confirmed 104.00 EUR as the total of invoice-3",
        "admin changed the total of invoice-3 from 104.00 EUR to 9.50 EUR",
    ]


def test_a_story_and_the_trail_name_the_model(corrected):
    story = corrected.browser().get(f"{PAGES}/spans/{corrected.correction.answer_id}/").text
    assert "<strong>the imported model prompt-v1</strong>" in story
    assert not re.search(r"Run \d", story)
    assert "Values were proposed for invoice-3 by the imported model prompt-v1" in sentences(corrected)


def test_reading_values_is_in_the_access_log_and_reading_none_is_not(corrected):
    read = Access.objects.filter(via="trail").values_list("actor", flat=True)
    sentences(corrected, action="project")
    assert not read.all()
    sentences(corrected)
    table(corrected)
    assert list(read.order_by("id")) == ["auditor", "admin"]


def test_an_erased_document_has_no_name_value_or_comment_left(corrected):
    number = Document.objects.get().id
    send(corrected, "DELETE", "/documents/invoice-3")
    said = f"anna changed the total of document #{number} (erased) from [erased] to [erased]"
    assert sentences(corrected, action="decision") == [said]
    everything = corrected.browser().get(f"{PAGES}/").text + str(table(corrected))
    assert [word for word in ("invoice-3", "EUR", "the &lt;b", "<b>net") if word in everything] == []
    assert not Access.objects.filter(via="trail").exists()


def test_spans_are_told_by_their_words(cast):
    cast.upload(
        marked("Acme Ltd, Bolt plc and Cora rent it.", "Acme", "Bolt plc", "Cora", label="ORG", id="a")
    )
    cast.decide("adjust", start=0, end=8)
    cast.decide("reject")
    cast.decide("skip")
    send(cast, "POST", f"/api/v1/spans/{Span.objects.get(start=23).id}/decision", {"action": "accept"})
    assert sentences(cast, action="decision") == [
        "reviewer-a changed the ORG in a from “Acme” to “Acme Ltd”",
        "reviewer-a rejected “Bolt plc” as ORG in a",
        "reviewer-a skipped “Cora” (ORG) in a",
        "admin confirmed “Cora” as ORG in a",
    ]


def test_rejecting_a_field_says_that_there_is_none(corrected):
    decide(corrected, "total", "reject", id="invoice-3")
    assert sentences(corrected, action="decision")[1:] == [
        "admin rejected 140.00 EUR as the total of invoice-3",
        "admin confirmed that invoice-3 has no total",
    ]


def test_links_and_attributes_are_told_with_their_spans(cast):
    cast.project.link_types.create(name="pays", sources=["ORG"], targets=["MONEY"])
    cast.project.attributes.create(label="MONEY", name="net", kind="yes_no")
    payer = {"id": "a", "start": 0, "end": 4, "label": "ORG", "confidence": 0.99}
    amount = {
        "id": "b",
        "start": 10,
        "end": 12,
        "label": "MONEY",
        "confidence": 0.99,
        "attributes": {"net": True},
    }
    link = {"from": "a", "to": "b", "label": "pays", "confidence": 0.5}
    cast.upload({"id": "a", "text": "Acme pays $5.", "spans": [payer, amount], "relations": [link]})
    for answer in Answer.objects.exclude(owner=None):
        send(cast, "POST", f"/api/v1/spans/{answer.id}/decision", {"action": "accept"})
    assert sorted(sentences(cast, action="decision")) == [
        "admin confirmed the link pays from “Acme” to “$5” in a",
        "admin confirmed yes as the attribute net of “$5” in a",
        "admin confirmed “$5” = 5.00 USD as MONEY in a",
        "admin confirmed “Acme” as ORG in a",
    ]
    assert [row[:3] for row in report_rows(unzipped(package(cast))["report.html"])["a"]] == [
        ["ORG", "Acme", "Acme Confirmed by a person"],
        ["Link: pays", "Acme → 5.00 USD", "Acme → 5.00 USD Confirmed by a person"],
        ["MONEY", "5.00 USD", "5.00 USD Confirmed by a person"],
        ["net of MONEY", "yes", "yes Confirmed by a person"],
    ]


def test_an_approval_tells_its_reason_its_rows_and_its_blanks(cast):
    declare(cast, "rent.net + rent.tax == rent.total")
    cast.upload(line())
    wrong = changed(rent={"net": 100.1, "tax": 20.2, "total": 130.3}, capped=True)
    undo(cast, approve(cast, wrong, despite="A fee is not listed."))
    told = [row["what_happened"] for row in table(cast, action="decision")]
    assert {
        "admin approved the whole record of a, although a check failed",
        "admin changed the capped of a from no to yes",
        "admin confirmed Bolt plc as the name (parties, row 2) of a",
        "admin confirmed that a has no other parties",
        "admin undid their own decision on a",
    } <= set(told), told
    assert_all_agrees(cast)


@pytest.mark.parametrize(
    ("action", "data", "said"),
    [
        (
            "invoice.posted",
            {"ledger": "north", "digest": "0" * 64},
            "anna posted an invoice, for a (ledger: north)",
        ),
        ("documents.shared_out", {}, "anna shared out a"),
        ("batch.sent", {"batch": 3}, "anna: batch sent, for a (batch: 3)"),
        ("member.added", {}, "anna added a member, for a"),
        ("decision.link", {"link": 1}, "anna decided on a link in a"),
    ],
)
def test_an_event_with_no_sentence_of_its_own_is_worded_from_its_name(cast, action, data, said):
    cast.upload(marked("Pay $5.", id="a"))
    chain.append(cast.project, action, actor="anna", data=data, documents=[Document.objects.get().id])
    assert sentences(cast, person="anna") == [said]


def test_an_event_with_many_values_goes_on_in_further_rows_of_the_table(cast):
    amounts = [f"${number}." for number in range(100, 200)]
    cast.upload(marked(" ".join(amounts), *(own[:-1] for own in amounts), confidence=0.99, id="a"))
    rows = table(cast, action="documents.processed")
    values = [value for row in rows for value in row["values"].split("\n")]
    assert (len(rows), len(values), values[-1]) == (3, 100, "MONEY in a: “$199” = 199.00 USD")


def test_events_that_met_no_document_and_the_filter_use_plain_words(cast):
    for action in ("documents.processed", "truth.imported"):
        chain.append(cast.project, action, data={"run": 6, "engines": {"rules": "1"}, "certified": False})
    assert sentences(cast, action="documents") == ["Spanreview had no further values to propose"]
    assert sentences(cast, action="truth") == ["Spanreview imported known values for no document"]
    page = cast.browser().get(f"{PAGES}/").text
    assert ("Known values: imported" in page, "Truth" in page) == (True, False)
