"""The lists, the search and the page of one document, without a browser."""

import json
import re
from datetime import timedelta

import pytest
from django.http import QueryDict
from django.utils import timezone

from reviewapp.audit.models import Access
from reviewapp.db import paging
from reviewapp.documents.models import Document
from reviewapp.review.filters import filtered_items
from reviewapp.review.models import Item, Span
from reviewapp.review.queue import lease
from reviewapp.workbench import windows, workload
from reviewapp.workbench.models import TeamFigures
from tests.cast import marked

ROOT = "/projects/deals/"
FEES = marked("The fee is $40, or 50% of $900.", "$40", "50% of $900", id="fees", confidence=0.3)
DATES = marked("Échéance le 2 May 2027.", "Échéance", "2 May 2027", id="dates", label="DATE", confidence=0.7)


def quotes(response):
    return ["".join(text for mark, text in row.snippet if mark) for row in response.context["rows"]]


def opened(cast, name, query="", user=None):
    address = f"{ROOT}documents/{Document.objects.get(name=name).id}/"
    return cast.browser(user).get(address + query)


def send(cast, document, user=None, key=None, **body):
    headers = {"Accept": "application/json"} | ({"Idempotency-Key": key} if key else {})
    address = f"{ROOT}documents/{document.id}/decision/"
    return cast.browser(user or cast.reviewer).post(address, body, "application/json", headers=headers)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("label=DATE", ["Échéance", "2 May 2027"]),
        ("min=0.2&max=0.3", ["$40", "50% of $900"]),
        ("max=0", []),
        ("q=%25", ["50% of $900"]),
        ("q=éCHÉ", ["Échéance"]),
        ("q=fee", []),
        ("engine=import&reason=doubt&stage=only&q=may", ["2 May 2027"]),
        ("engine=rules", []),
        ("reason=spot_check", []),
        ("label=ORG", []),
        ("label=DATE&status=verified", []),
        ("label=DATE&status=needs_review&reason=doubt", ["Échéance", "2 May 2027"]),
    ],
)
def test_a_filter_gives_the_list_and_the_reviewer_the_same_items(cast, query, expected):
    cast.upload(FEES, DATES)
    assert quotes(cast.browser().get(f"{ROOT}queue/?{query}")) == expected
    project = cast.seen_by(cast.reviewer)
    leased = lease(
        project=project, user=cast.reviewer, count=9, among=filtered_items(project, QueryDict(query))
    )
    assert [showing.span.text for showing in leased] == expected


def test_the_queue_is_filtered_by_import_and_by_document(cast):
    cast.upload(FEES)
    second = cast.upload(DATES, name="more.jsonl")
    fees = Document.objects.get(name="fees")
    assert quotes(cast.browser().get(f"{ROOT}queue/?import={second.id}")) == ["Échéance", "2 May 2027"]
    assert quotes(cast.browser().get(f"{ROOT}queue/?document={fees.id}")) == ["$40", "50% of $900"]
    assert filtered_items(cast.seen_by(cast.admin), QueryDict("label=&q=+&after=1")) is None


def test_a_search_in_a_long_document_matches_only_inside_spans(cast):
    text = "👍 Ünited filler. " * 7_000 + "Acme Ünited, Ünited Oil and Unit Ünit."
    cast.upload(marked(text, "Acme Ünited", "Ünited Oil", "Unit Ünit", label="ORG"))
    assert quotes(cast.browser().get(f"{ROOT}queue/?q=üNITED")) == ["Acme Ünited", "Ünited Oil"]
    assert quotes(cast.browser().get(f"{ROOT}documents/spans/?q=ünit.")) == []


@pytest.mark.parametrize(
    "address",
    [
        "queue/?min=2",
        "queue/?min=nan",
        "queue/?reason=x",
        "queue/?q=%00",
        "queue/?after=1",
        "documents/?after=x",
    ],
)
def test_a_bad_filter_is_refused_and_not_ignored(cast, address):
    assert cast.browser().get(ROOT + address).status_code == 422


@pytest.mark.parametrize("address", ["queue/", "documents/spans/"])
@pytest.mark.parametrize("seconds", [0, 60])
def test_pages_give_each_row_once_even_when_a_search_runs_out_of_time(cast, monkeypatch, address, seconds):
    monkeypatch.setattr(paging, "SECONDS", seconds)
    cast.upload(*(marked(f"Pay ${n} or €{n}.", f"${n}", f"€{n}") for n in range(140)))
    client, seen, after = cast.browser(), [], ""
    while after is not None:
        response = client.get(f"{ROOT}{address}?q=€&after={after}")
        seen += quotes(response)
        after = response.context["page"].after or None
    assert seen == [f"€{n}" for n in range(140)]


def test_documents_are_found_by_id_or_text_and_showing_text_is_logged(cast):
    cast.upload(FEES, DATES)
    client = cast.browser(cast.auditor)
    assert [row["document"].name for row in client.get(f"{ROOT}documents/?q=FEES").context["rows"]] == [
        "fees"
    ]
    assert not Access.objects.exists()
    assert b"<mark>2 May</mark>" in client.get(f"{ROOT}documents/?q=2+may").content
    opened(cast, "fees", user=cast.auditor)
    assert [*Access.objects.order_by("id").values_list("actor", "via")] == [
        ("auditor", "search"),
        ("auditor", "document"),
    ]


def test_spans_of_any_status_are_searched(cast):
    cast.upload(FEES, marked("It is $41.", "$41", confidence=0.99))
    cast.decide("reject")
    assert quotes(cast.browser().get(f"{ROOT}documents/spans/?q=$4")) == ["$40", "$41"]
    assert quotes(cast.browser().get(f"{ROOT}documents/spans/?status=rejected")) == ["$40"]


def test_hidden_scores_reach_a_reviewer_by_no_route(cast):
    cast.configure(hide_scores=True)
    claim = {
        "span_text": "$40",
        "start_char": 4,
        "end_char": 7,
        "label": "MONEY",
        "boundary_confidence": 0.37,
    }
    cast.upload({"id": "fees", "text": "Pay $40 now.", "output": json.dumps({"extractions": [claim]})})
    client = cast.browser(cast.reviewer)
    pages = [client.get(ROOT + path) for path in ("queue/", "documents/spans/")]
    for page in [*pages, opened(cast, "fees", user=cast.reviewer)]:
        assert b"$40" in page.content
        assert b"0.37" not in page.content
    assert client.get(f"{ROOT}queue/?min=0.3").status_code == 422
    assert b"0.37" in opened(cast, "fees", user=cast.auditor).content


def test_an_auditor_reads_and_cannot_decide_and_an_outsider_sees_nothing(cast):
    cast.upload(FEES)
    document = Document.objects.get()
    for path in (
        "queue/",
        "queue/team/",
        "documents/",
        "documents/spans/",
        f"documents/{document.id}/window/",
    ):
        assert cast.browser(cast.auditor).get(ROOT + path).status_code == 200
        assert cast.browser(cast.outsider).get(ROOT + path).status_code == 404
    assert send(cast, document, cast.auditor, action="read").status_code == 403
    assert cast.browser(cast.reviewer).get(f"{ROOT}queue/team/").status_code == 403
    links = [
        (b"/audit/spans/" in page, b"/erase/" in page)
        for page in (
            opened(cast, "fees", user=user).content for user in (cast.reviewer, cast.auditor, cast.admin)
        )
    ]
    assert links == [(False, False), (True, False), (True, True)]


def test_every_span_lies_whole_in_the_window_that_its_link_opens(cast, monkeypatch):
    monkeypatch.setattr(windows, "SIZE", 500)
    text = "👨‍👩‍👧 word " * 400
    places = [(0, 5), (484, 505), (495, 2_304), (len(text) - 5, len(text) - 1)]
    cast.upload(
        {"id": "long", "text": text, "spans": [{"start": a, "end": b, "label": "ORG"} for a, b in places]}
    )
    for span in Span.objects.all():
        shown = opened(cast, "long", f"?span={span.id}").context["setup"]["contents"]
        offset, part = shown["passage"]["offset"], shown["passage"]["text"]
        assert part[span.start - offset : span.end - offset] == text[span.start : span.end]
        assert len(part) < len(text)


def test_a_page_number_opens_the_window_where_that_page_starts(cast):
    cast.upload({"id": "scan", "text": "A line of text.\n" * 3_000, "spans": []})
    Document.objects.update(pages=[0, 16, 40_000])
    first, last = (opened(cast, "scan", f"?page={n}").context["setup"] for n in (2, 99))
    assert (first["at"], first["contents"]["pages"]) == (16, [(0, 1), (16, 2)])
    assert (last["at"], last["contents"]["pages"]) == (40_000, [(40_000, 3)])


def test_finding_words_goes_on_from_the_last_place_and_wraps(cast):
    cast.upload({"id": "note", "text": "👍 Net\r\nprice, net price.", "spans": []})
    hits = [opened(cast, "note", f"?q=net+price&at={at}").context["setup"]["hit"] for at in (0, 3, 15)]
    assert hits == [(2, 12), (14, 23), (2, 12)]
    assert "is not in this document" in opened(cast, "note", "?q=gross").context["notice"]


def test_a_repeated_save_adds_once_and_a_stale_one_says_who_decided(cast):
    cast.upload(FEES)
    document, span = Document.objects.get(), Span.objects.earliest("id")
    for _ in range(2):
        assert send(cast, document, key="k", action="add", parts=[[4, 7]], label="ORG").status_code == 200
    assert cast.spans().count(("fee", "verified")) == 1
    send(cast, document, action="reject", span=span.id, version=1)
    stale = send(cast, document, cast.second, action="accept", span=span.id, version=1)
    assert stale.status_code == 409
    assert "reviewer-a already rejected" in stale.json()["detail"]
    assert send(cast, document, action="add", parts=[[4, 700]], label="ORG").status_code == 422


def test_the_document_does_not_show_a_first_answer_to_the_second_reviewer(cast):
    cast.configure(double_review_rate=1)
    cast.upload(marked("Pay $40 now.", "$40", id="fees"))
    cast.decide("adjust", start=4, end=11, comment="Longer.")
    first, second = (
        opened(cast, "fees", user=user).context["setup"]["contents"]["marks"][0]
        for user in (cast.reviewer, cast.second)
    )
    assert "waiting for another reviewer" in first["locked"]
    assert ["Longer." in mark["details"] for mark in (first, second)] == [True, False]
    assert (second["parts"], second["status"], second["locked"]) == (((4, 7),), "needs_review", "")


def test_the_team_page_counts_the_backlog_and_each_persons_standing_decisions(cast):
    cast.upload(*(marked(f"Pay ${n}.", f"${n}") for n in range(6)))
    Item.objects.filter(id=Item.objects.latest("id").id).update(created_at=timezone.now() - timedelta(days=2))
    cast.decide("accept")
    cast.decide("reject")
    cast.decide("refer")
    cast.decide("accept", user=cast.second, key="k")
    send(cast, Document.objects.first(), cast.second, action="undo", of="k")
    context = cast.browser().get(f"{ROOT}queue/team/").context
    tables = {name: {t: n for t, n, _ in rows if n} for name, rows in context["backlog"]["tables"].items()}
    assert tables == {
        "reason": {"In doubt": 4},
        "stage": {"One reviewer": 3, "Referred to an admin": 1},
        "age": {"Under an hour": 3, "A day to a week": 1},
    }
    people = {p["name"]: (p.get("week", 0), p.get("rejected", 0)) for p in context["work"]["people"]}
    assert (people["reviewer-a"], people["reviewer-b"], people["reviewer-c"]) == ((2, 1), (0, 0), (0, 0))


def test_a_large_teams_work_is_counted_by_a_worker_and_never_shown_stale_for_long(cast, monkeypatch):
    def shown():
        page = cast.browser().get(f"{ROOT}queue/team/")
        week = sum(person.get("week", 0) for person in page.context["work"]["people"])
        return week, "counted once a minute" in page.text

    monkeypatch.setattr(workload, "COUNTED_LIVE", 0)
    cast.upload(*(marked(f"Pay ${n}.", f"${n}") for n in range(3)))
    cast.decide("accept")
    workload.recount_large_teams()
    assert shown() == (1, False)
    cast.decide("accept")
    assert shown() == (1, True)
    TeamFigures.objects.update(made_at=timezone.now() - timedelta(minutes=3))
    assert shown() == (2, False)


def test_a_long_backlog_is_sampled_but_its_referrals_are_exact(cast, monkeypatch):
    monkeypatch.setattr(workload, "EXACT_UP_TO", 2)
    cast.upload(*(marked(f"Pay ${n}.", f"${n}") for n in range(6)))
    cast.decide("refer")
    backlog = workload.backlog(cast.project)
    assert (backlog["sampled"], backlog["waiting"], backlog["stuck"]) == (True, 6, 1)


def test_hidden_scores_hide_which_spans_are_spot_checks(cast):
    cast.configure(hide_scores=True, spot_check_rate=1)
    cast.upload(marked("Pay $40 now.", "$40", confidence=0.99, id="fees"))
    client = cast.browser(cast.reviewer)
    document = opened(cast, "fees", user=cast.reviewer)
    contents = document.context["setup"]["contents"]
    assert (contents["marks"][0]["status"], contents["counts"]) == ("needs_review", {"needs_review": 1})
    assert "spot check" not in contents["marks"][0]["details"]
    for path in ("queue/", "documents/spans/", "review/"):
        assert not re.search("spot.check|auto.accepted", client.get(ROOT + path).text, re.IGNORECASE), path
    for path in ("queue/?reason=spot_check", "review/?reason=doubt", "documents/spans/?status=auto_accepted"):
        assert client.get(ROOT + path).status_code == 422
    assert client.get(f"{ROOT}queue/accept/").status_code == 403
