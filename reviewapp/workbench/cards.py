"""An item as the page shows it: its HTML, which carries the data that the editor needs."""

import json
from dataclasses import replace
from typing import Any

from django.template.loader import render_to_string

from extraction.checks.routing import doubtful_edges, explain, reasons
from reviewapp.accounts.models import User
from reviewapp.documents.originals.leaves import with_pictures
from reviewapp.documents.texts import excerpt
from reviewapp.documents.value_readers import reader_of
from reviewapp.projects.models import Label, Policy, Project
from reviewapp.review.models import Decision, Issue, Item, Span
from reviewapp.review.queue import MARGIN, Showing
from reviewapp.workbench.drafts import reading
from reviewapp.workbench.field_cards import candidates, near_the_span, question
from reviewapp.workbench.options import options, parts_of, rival_answers
from reviewapp.workbench.passages import first_shown, neighbours, passage

_DID = {
    "accept": "accepted it",
    "adjust": "changed it",
    "choose": "chose an alternative",
    "reject": "rejected it",
    "skip": "skipped it",
    "refer": "referred it to an admin",
    "comment": "commented",
    "add": "added it",
    "split": "split it",
    "merge": "merged it",
    "undo": "undid a decision",
}
_MOST_HISTORY = 30


def render_cards(project: Project, user: User, showings: list[Showing]) -> list[str]:
    labels = {label.name: label for label in project.labels.all()} if showings else {}
    paged = with_pictures({showing.item.document_id for showing in showings if showing.paged})
    return [_card(project, user, showing, labels, showing.item.document_id in paged) for showing in showings]


def _card(project: Project, user: User, showing: Showing, labels: dict[str, Label], has_pages: bool) -> str:
    item = showing.item
    address = f"/projects/{project.slug}/documents/{item.document_id}/"
    address += f"?span={item.span_id}" if item.span else f"?item={item.id}"
    context: dict[str, Any] = {"project": project, "showing": showing, "item": item, "address": address}
    context |= {"has_pages": has_pages, "is_party": user.id in item.answered_by}
    data = {"id": item.id, "kind": item.kind, "document": item.document_id, "quote": showing.document_name}
    if item.span:
        showing = _covering_answers(showing)
        context |= _about_span(project, user, showing, item.span, labels)
        data |= context.pop("data")
    else:
        context["issues"] = Issue.objects.filter(document=item.document_id).order_by("-id")[:4]
    template = f"workbench/cards/{item.kind}.html"
    return render_to_string(template, context | {"data": json.dumps(data, separators=(",", ":"))})


def _about_span(
    project: Project, user: User, showing: Showing, span: Span, labels: dict[str, Label]
) -> dict[str, Any]:
    item, said = showing.item, span.prediction
    value_types = {name: label.reads_as for name, label in labels.items()}
    reader = reader_of(project, span.document_id, showing.text, showing.offset)
    offered = options(project, showing, span, value_types, reader)
    field = labels[span.label] if span.label in labels and labels[span.label].field else None
    quotes = {}
    if field:
        offered = candidates(project, showing, span, offered)
        quotes = {o.parts: showing.slice(o.parts[0][0], o.parts[-1][1])[:80] for o in offered}
        showing = near_the_span(showing, span)
    doubtful = doubtful_edges(said.start_confidence, said.end_confidence, said.flags) if said else ()
    value_type = value_types.get(span.label, "")
    read = reading(showing.text, showing.offset, parts_of(span), value_type, reader)
    history = _history(user, item)
    quote = " ".join(showing.slice(*part) for part in parts_of(span))
    around = passage(showing.text, showing.offset, showing.document_length)
    edges = [span.start, span.end]
    edges += () if field else (edge for option in offered for part in option.parts for edge in part)
    return {
        "span": span,
        "field": field,
        "question": field and question(field),
        "said": said if project.shows_scores else None,
        "options": offered,
        "doubtful": doubtful,
        "why": _why(item, span) if project.shows_scores else [],
        "waits_for_trust": span.unproven and project.can_manage,
        "history": history,
        "comments": [entry for entry in history if entry["comment"]],
        "before": showing.slice(min(showing.sentence[0], span.start), span.start),
        "marked": showing.slice(span.start, span.end),
        "after": showing.slice(span.end, max(showing.sentence[1], span.end)),
        "data": {
            "span": span.id,
            "version": span.version,
            "parts": parts_of(span),
            "label": span.label,
            "quote": quote[:80],
            "reading": read | {"value": span.value},
            "active": 0
            if doubtful == ("start",)
            else 2 * len(parts_of(span)) - 1,  # An index among its edges.
            "sentence": showing.sentence,
            "passage": around,
            "shown": first_shown(around["words"], showing.sentence, edges),
            "neighbours": neighbours(span.document_id, showing.offset, showing.offset + len(showing.text)),
            "options": [
                {"request": o.request, "parts": o.parts, "label": o.label, "rejects": o.rejects}
                | ({"words": quotes[o.parts]} if field else {})
                for o in offered
            ],
        },
    }


def _covering_answers(showing: Showing) -> Showing:
    """A reviewer's answer may lie outside the text that was fetched around the span."""
    places = [answer.after for answer in rival_answers(showing.item) if answer.after]
    if not places:
        return showing
    start = min(showing.offset, *(max(place["start"] - MARGIN, 0) for place in places))
    end = max(showing.offset + len(showing.text), *(place["end"] + MARGIN for place in places))
    return replace(showing, text=excerpt(showing.item.document_id, start, end), offset=start)


def _why(item: Item, span: Span) -> list[str]:
    if item.reason == Item.Reason.SPOT_CHECK:
        return ["A spot check: it was drawn at random, to measure how often spans are wrong."]
    policy = Policy.objects.filter(id=span.policy_id or 0).values("threshold", "suspension").first()
    codes = reasons(span.confidence, span.flags, policy["threshold"]) if policy and span.prediction else []
    if not codes and policy and policy["suspension"]:
        return ["Automatic acceptance was suspended."]
    return [explain(code) for code in codes] or ["It was not accepted automatically."]


def _history(user: User, item: Item) -> list[dict[str, Any]]:
    decisions = Decision.objects.filter(span=item.span_id).select_related("user", "remark")
    if item.stage in (Item.Stage.FIRST, Item.Stage.SECOND):
        decisions = decisions.filter(user=user)  # Even a comment could give the other's answer away.
    return [
        {
            "who": decision.user.username,
            "did": _DID.get(decision.action, decision.action),
            "after": decision.after if decision.action in ("adjust", "choose") else None,
            "when": decision.created_at,
            "comment": decision.remark.comment if hasattr(decision, "remark") else "",
        }
        for decision in reversed(decisions.order_by("-id")[:_MOST_HISTORY])
    ]
