import csv
import io
import json

import pytest
import rfc8785
from django.db import DatabaseError, connection, transaction

from reviewapp.audit.verifier import verify
from reviewapp.documents.models import Document
from reviewapp.exports.evidence.replay import replay
from reviewapp.review.journal import Context
from reviewapp.review.models import Span
from reviewapp.review.new_spans import NewSpan, split_span
from reviewapp.review.undo import undo
from tests.cast import marked

API, PAGES = "/api/v1/projects/deals", "/projects/deals/audit"
LEASE = marked("Rent is $1,200 or $900 a month.", "$1,200", "$900", id="=lease/1")


@pytest.fixture
def reviewed(cast):
    cast.upload(LEASE, marked("Pay $5 now.", "$5", confidence=0.99, id="bill"))
    cast.decide("accept", comment="As in the <b>schedule</b>.")
    cast.decide("reject")
    return cast


def body(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content)


def actions(cast, **query):
    lines = body(cast.api(cast.auditor).get(f"{API}/exports/audit", query)).splitlines()
    return [json.loads(line)["event"]["action"] for line in lines]


def test_an_export_is_canonical_records_itself_and_continues_an_earlier_checkpoint(reviewed):
    api = reviewed.api(reviewed.auditor)
    earlier = api.get(f"{API}/checkpoint").json()
    reviewed.configure(name='Verträge 📄 "2027" \\', threshold=1e-7)
    lines = body(api.get(f"{API}/exports/audit")).splitlines()
    assert verify(lines, earlier)["sequence"] == len(lines) - 1
    assert [rfc8785.dumps(json.loads(line)) for line in lines] == lines
    last = json.loads(lines[-2])["event"]
    assert (last["action"], last["actor"], last["data"]["export"]) == ("export.started", "auditor", "audit")
    assert not any(word in b"".join(lines) for word in (b"Rent", b"lease", b"schedule", b"notes.jsonl"))


def test_an_export_ends_where_it_began_while_people_keep_working(cast):
    cast.upload(LEASE)
    for number in range(70):
        cast.configure(name=f"Deals {number}")
    response = cast.api().get(f"{API}/exports/audit")
    cast.decide()
    exported = body(response)
    assert verify(exported.splitlines())["sequence"] > 70
    assert b"decision.accept" not in exported


def test_the_csv_names_documents_and_runs_no_formula(reviewed):
    text = body(reviewed.browser(reviewed.auditor).get(f"{PAGES}/export/?format=csv")).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [int(row["sequence"]) for row in rows] == list(range(1, len(rows) + 1))
    rejection = next(row for row in rows if row["action"] == "decision.reject")
    assert (rejection["actor"], json.loads(rejection["document_ids"])) == ("reviewer-a", ["=lease/1"])
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_the_trail_is_filtered_by_person_action_document_and_date(reviewed):
    decisions = ["decision.accept", "decision.reject"]
    assert actions(reviewed, person="reviewer-a") == decisions
    assert actions(reviewed, action="decision", since="2020-01-01", until="9999-12-31") == decisions
    assert actions(reviewed, action="decision.reject", document="=lease/1") == ["decision.reject"]
    assert actions(reviewed, document="bill", person="(system)") == ["documents.added", "documents.processed"]
    assert actions(reviewed, until="2020-01-01") == actions(reviewed, document="none") == []
    page = reviewed.browser().get(f"{PAGES}/?action=decision.reject")
    assert [entry.event.action for entry in page.context["entries"]] == ["decision.reject"]


@pytest.mark.parametrize("query", ["since=May", "after=x", "person=%00", "after=" + "9" * 30])
def test_a_bad_filter_is_refused(cast, query):
    assert cast.browser().get(f"{PAGES}/?{query}").status_code == 422


def test_paging_shows_each_event_once(cast):
    for number in range(59):
        cast.configure(name=f"Deals {number}")
    first = cast.browser().get(f"{PAGES}/").context
    second = cast.browser().get(f"{PAGES}/?after={first['page'].after}").context
    assert [entry.event.sequence for entry in first["entries"] + second["entries"]] == list(range(60, 0, -1))
    assert second["page"].after == ""


def test_one_page_tells_why_a_record_says_what_it_does_and_its_reader_is_logged(cast):
    other = {"start": 5, "end": 15, "confidence": 0.3, "rationale": "Includes the frequency."}
    line = marked("Take 5 mg daily.", "5 mg", label="DOSAGE", id="note", flags=["FUZZY_END"])
    line["spans"][0]["alternatives"] = [other]
    cast.upload(line)
    decision = cast.decide("choose", alternative=0, comment="See <b>chart</b>")
    page = cast.browser(cast.auditor).get(f"{PAGES}/spans/{decision.answer_id}/").text
    told = (
        "<mark>5 mg daily</mark>",
        "reviewer-a chose an alternative in the queue",
        "“5 mg”",
        "Includes the frequency.",
        "It may end somewhere else.",
        "It is not sure enough to pass unseen.",
        "0.900, set by hand",
        "See &lt;b&gt;chart&lt;/b&gt;",
        "<strong>the file notes.jsonl</strong>",
        "Values were proposed for",
    )
    assert [words for words in told if words not in page] == []
    logged = json.loads(body(cast.api().get(f"{API}/exports/access", {"person": "auditor"})))
    assert (logged["document_id"], logged["via"]) == ("note", "evidence")
    assert "evidence</td>" in cast.browser().get(f"{PAGES}/access/?document=note").text


def test_the_page_of_an_automatic_acceptance_says_that_nobody_verified_it(reviewed):
    span = Span.objects.get(status="auto_accepted")
    page = reviewed.browser().get(f"{PAGES}/spans/{span.id}/").text
    assert "0.990 reached the threshold of 0.900. No person has verified it." in page


def test_the_page_shows_the_raw_reply(cast):
    cast.upload({"text": "Pay $5 now.", "output": "`$5` is a MONEY"})
    assert "`$5` is a MONEY" in cast.browser().get(f"{PAGES}/spans/{Span.objects.get().id}/").text


def test_replaying_yields_the_records_after_every_kind_of_change(reviewed):
    reviewed.upload(marked("Fees: $7 and $8.", "$7 and $8"), marked("Or $3.", "$3"))
    reviewed.upload(marked("Known: $4.", "$4"), truth=True)
    who = {"project": reviewed.seen_by(reviewed.reviewer), "user": reviewed.reviewer, "context": Context()}
    pieces = [NewSpan(6, 8, "MONEY"), NewSpan(13, 15, "MONEY")]
    split_span(span_id=Span.objects.get(start=6, end=15).id, version=None, pieces=pieces, **who)
    undo(decision_id=reviewed.decide("adjust", start=3, end=6, value="3 EUR").id, **who)
    result = reviewed.api(reviewed.auditor).get(f"{API}/replay").json()
    assert (result["matches"], result["records"], result["differences"]) == (True, 5, [])
    assert "yields the current records" in reviewed.finish(f"{PAGES}/proof/").text


@pytest.mark.parametrize(
    ("status", "change", "words"),
    [
        ("verified", {"end": 12}, "edges"),
        ("verified", {"value": "9 USD", "label": "DATE"}, "label, value"),
        ("verified", {"status": "needs_review"}, "status"),
        ("rejected", {"status": "verified"}, "status"),
        ("needs_review", {"status": "verified"}, "no event made it"),
    ],
)
def test_replaying_finds_a_span_that_was_changed_in_the_database(reviewed, status, change, words):
    reviewed.upload(marked("Or $3.", "$3"))
    span = Span.objects.get(status=status)
    Span.objects.filter(id=span.id).update(**change)
    [found] = replay(reviewed.project).differences
    assert found.span == span.id
    assert words in found.message


def test_replaying_finds_a_changed_text_and_a_changed_event(reviewed):
    Document.objects.filter(name="bill").update(text="Pay $6 now.")
    assert [found.document for found in replay(reviewed.project).differences] == [
        Document.objects.get(name="bill").id
    ]
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # As the database's owner could.
        cursor.execute("UPDATE audit_event SET payload = replace(payload, 'admin', 'x') WHERE sequence = 2")
    assert replay(reviewed.project).broken.startswith("Event 2 ")


@pytest.mark.parametrize("table", ["audit_event", "audit_access", "review_decision"])
def test_the_database_refuses_to_change_the_evidence(reviewed, table):
    reviewed.browser().get(f"{PAGES}/spans/{Span.objects.first().id}/")
    connection.check_constraints()  # TRUNCATE would otherwise fail on the deferred ones.
    for statement in ("UPDATE {} SET project_id = 0", "DELETE FROM {}", "TRUNCATE {} CASCADE"):
        with pytest.raises(DatabaseError) as refusal, transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(statement.format(table))
        assert refusal.value.__cause__.sqlstate == "P0001"  # Raised by a trigger.
