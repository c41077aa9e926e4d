"""What must hold after every step."""

import json
from collections import Counter

from django.db import connection

from reviewapp.audit import verifier
from tests.simulation.model import REJECTED, VERIFIED

RECORDS = ("auto_accepted", "verified")
LIVE = (*RECORDS, "needs_review")


class Sight:
    """All that a program and the pages show of the project, read once."""

    def __init__(self, site):
        self.site = site
        self.project = site.get("")
        self.documents = {row["id"]: site.get(f"/documents/{row['id']}") for row in site.listed("/documents")}
        self.items = site.listed("/items")

    def spans(self, name, label=None, statuses=LIVE):
        spans = self.documents[name]["spans"]
        return [span for span in spans if span["status"] in statuses and label in (None, span["label"])]

    def span(self, document, label, start, end):
        there = (
            span
            for span in self.spans(document.name, label.name)
            if (span["start"], span["end"]) == (start, end)
        )
        return next(there, None)

    def export(self, name, query=""):
        lines = self.site.api.get(f"{self.site.root}/exports/{name}?{query}").getvalue().splitlines()
        return {line["id"]: line for line in map(json.loads, lines)}


def the_right_things_are_there(model, sight):
    assert sorted(sight.documents) == sorted(own.name for own in model.documents if own.present)
    assert sorted(sight.project["labels"]) == sorted(own.name for own in model.labels if not own.removed)
    for name in sight.documents:
        for span in sight.spans(name):
            assert model.label(span["label"]), f"{name}: a span has the removed label {span['label']}"
            place = (model.document(name), span["start"], span["end"])
            if span["settled"] == "import":
                assert model.is_said_by(("truth", "known"), *place), (
                    f"{name}: truth that was taken back: {span}"
                )
            elif span["engines"] == ["import"] and span["status"] == "auto_accepted":
                assert model.is_said_by(("predictions",), *place), f"{name}: a prediction that was taken back"


def no_decision_is_lost_and_nothing_rejected_is_back(model, sight):
    for key, word in model.shown():
        if len(key) == 4:
            _check_span(model, sight, key, word)
        elif all(ends := [sight.span(*end) for end in key]):
            (_check_link if len(key) == 2 else _check_attribute)(sight, key[0][0].name, ends, word)


def _check_span(model, sight, key, word):
    document, label, *_ = key
    span = sight.span(*key)
    if word == REJECTED:
        assert span is None, f"{document.name}: a rejected span is back: {span}"
    elif span is None or span["status"] != VERIFIED:
        is_asked = any(
            one["status"] != "auto_accepted" for one in sight.site.cells(sight, document.name, label.name)
        )
        assert (document, label) in model.contested, f"{document.name}: a verified span is lost: {key[1:]}"
        assert is_asked


def _check_link(sight, name, ends, word):
    ids = tuple(end["id"] for end in ends)
    statuses = [
        link["status"] for link in sight.documents[name]["relations"] if (link["from"], link["to"]) == ids
    ]
    waits = word == VERIFIED and any(end["status"] == "needs_review" for end in ends)
    assert statuses == ["needs_review" if waits else word], f"{name}: a link is not as it was decided"


def _check_attribute(sight, name, ends, word):
    assert ends[0]["attributes"].get("negated") == (word == "yes"), (
        f"{name}: an attribute is not as it was set"
    )


def a_field_of_one_value_has_one(model, sight):
    for name, document in sight.documents.items():
        for label in (label for label in model.labels if label.field == "one" and not label.removed):
            assert len(document["fields"][label.name]) <= 1, f"{name}: {label.name} has two values"
        places = Counter((span["label"], span["start"], span["end"]) for span in sight.spans(name))
        assert max(places.values(), default=1) == 1, f"{name}: a span is there twice"


def whatever_waits_is_asked_once(model, sight):
    asked = Counter(item["answer_id"] for item in sight.items if item["answer_id"])
    for name, document in sight.documents.items():
        waiting = {span["id"] for span in sight.spans(name, statuses=["needs_review"])}
        for answer in (*document["spans"], *document["cells"], *document["relations"]):
            ends = {answer.get(end) for end in ("from", "to", "span_id")}
            if answer["status"] == "needs_review" and not ends & waiting:
                assert asked[answer["id"]] == 1, f"{name}: nobody is asked about {answer}"
    shown = {
        one["id"]
        for own in sight.documents.values()
        for kind in ("spans", "cells", "relations")
        for one in own[kind]
    }
    assert asked.keys() <= shown, "An item is about something that is out of sight."


def counts_are_exact(model, sight):
    statuses = Counter(span["status"] for document in sight.documents.values() for span in document["spans"])
    wanted = {status: statuses[status] for status in (*LIVE, REJECTED)}
    wanted |= {"documents": len(sight.documents), "spans": statuses.total(), "open_items": len(sight.items)}
    assert sight.project["counts"] == sight.project["counts"] | wanted | {"pending": 0, "failed": 0}


def the_statement_counts_what_stands_unseen(model, sight):
    listed = (
        one
        for own in sight.documents.values()
        for kind in ("spans", "cells", "relations")
        for one in own[kind]
    )
    unseen = {one["id"] for one in listed if one["status"] == "auto_accepted"}
    assert sight.site.get("/quality")["unreviewed"]["count"] == len(unseen)


def _place(span):
    return span["start"], span["end"], span["label"], span.get("value"), span["status"]


def _links(document, statuses):
    places = {span.get("id"): _place(span)[:3] for span in document["spans"]}
    links = (link for link in document.get("relations", ()) if link["status"] in statuses)
    ends = {span.get("id") for span in document["spans"] if span["status"] in statuses}
    return sorted((places[x["from"]], places[x["to"]]) for x in links if {x["from"], x["to"]} <= ends)


def the_exports_agree(model, sight):
    records, gold, finished = (
        sight.export("records"),
        sight.export("eval"),
        sight.export("records", "finished=true"),
    )
    assert records.keys() == sight.documents.keys()
    assert finished.keys() == sight.documents.keys() - {item["document_id"] for item in sight.items}
    for name, document in sight.documents.items():
        assert sorted(map(_place, records[name]["spans"])) == sorted(
            map(_place, sight.spans(name, None, RECORDS))
        )
        verified = sight.spans(name, None, [VERIFIED])
        assert sorted(map(_place, gold.get(name, {"spans": []})["spans"])) == sorted(map(_place, verified))
        assert _links(records[name], RECORDS) == _links(document, RECORDS)
        assert _links(gold.get(name, {"spans": []}), [VERIFIED]) == _links(document, [VERIFIED])
        for field, values in document["fields"].items():
            exported = records[name].get("fields", {}).get(field, [])
            assert [one["value"] for one in exported] == [
                one["value"] for one in values if one["status"] in RECORDS
            ]


def the_sheet_agrees(model, sight):
    fields = [label.name for label in model.labels if label.field and not label.removed]
    if not fields:
        return
    rows = sight.export("sheet", "format=jsonl")
    page = sight.site.browser.get(f"/projects/{sight.site.slug}/sheet/").context
    for row in page["rows"]:
        for head, cell in zip(page["heads"], row.cells, strict=True):
            if head.is_table:
                continue
            field = head.title
            values = sight.documents[row.name]["fields"][field]
            assert [entry.value for entry in cell.entries if entry.value] == [one["value"] for one in values]
            accepted = dict.fromkeys(one["value"] for one in values if one["status"] in RECORDS)
            assert rows[row.name][field] == (" | ".join(accepted) or None)


def the_feed_adds_up_to_the_records(model, sight):
    mirror = sight.site.follow_feed()
    for kind, key in (("span", "spans"), ("link", "relations")):
        answers = (one for document in sight.documents.values() for one in document[key])
        wanted = {one["id"]: (one["label"], one["status"]) for one in answers if one["status"] in RECORDS}
        assert {
            id: (one["label"], one["status"]) for (own, id), one in mirror.items() if own == kind
        } == wanted


def the_trail_verifies_and_replays(model, sight):
    connection.check_constraints()
    replayed = sight.site.get("/replay")
    assert (replayed["broken"], replayed["differences"]) == (None, [])


def the_exported_trail_verifies(sight):
    verifier.verify(sight.site.api.get(f"{sight.site.root}/exports/audit").getvalue().splitlines())


CHECKS = (
    the_right_things_are_there,
    no_decision_is_lost_and_nothing_rejected_is_back,
    a_field_of_one_value_has_one,
    whatever_waits_is_asked_once,
    counts_are_exact,
    the_statement_counts_what_stands_unseen,
    the_exports_agree,
    the_sheet_agrees,
    the_feed_adds_up_to_the_records,
    the_trail_verifies_and_replays,
)
