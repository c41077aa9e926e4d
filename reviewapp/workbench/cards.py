"""An item as the page shows it: its HTML, which carries the data that the editor needs."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.template.loader import render_to_string

from extraction.checks.routing import doubtful_edges
from extraction.fields.sheet import attribute_in_words
from extraction.records.names import ByField
from extraction.spans import Attributes
from extraction.values.wording import in_words
from reviewapp.accounts.models import User
from reviewapp.documents.originals.leaves import with_pictures
from reviewapp.documents.texts import excerpt
from reviewapp.documents.value_readers import reader_of
from reviewapp.projects.models import Label, Project
from reviewapp.review.attributes import attributes_in
from reviewapp.review.issues import standing_issues
from reviewapp.review.models import GONE, Answer, Decision, Item, Span
from reviewapp.review.queue import MARGIN, Showing
from reviewapp.workbench.drafts import reading
from reviewapp.workbench.options import MOST, options, parts_of, rival_answers
from reviewapp.workbench.passages import first_shown, neighbours, passage
from reviewapp.workbench.question_cards import about_question
from reviewapp.workbench.reasons import DID, Reasons

_MOST_HISTORY = 30


def render_cards(project: Project, user: User, showings: list[Showing]) -> list[str]:
    if not showings:
        return []
    labels = ByField((label.name, label) for label in project.labels.all())
    paged = with_pictures({showing.item.document_id for showing in showings if showing.paged})
    owned = Answer.objects.filter(owner__among=[one.item.answer_id for one in showings if one.span])
    attributes = attributes_in(project, owned.exclude(status__in=GONE))
    return [_card(project, user, one, labels, attributes, one.item.document_id in paged) for one in showings]


def _card(
    project: Project,
    user: User,
    showing: Showing,
    labels: dict[str, Label],
    attributes: Mapping[int, Attributes],
    has_pages: bool,
) -> str:
    item = showing.item
    address = f"/projects/{project.slug}/documents/{item.document_id}/"
    address += f"?span={item.answer_id}" if item.answer else f"?item={item.id}"
    context: dict[str, Any] = {"project": project, "showing": showing, "item": item, "address": address}
    context |= {"has_pages": has_pages, "is_party": user.id in item.answered_by}
    data: dict[str, Any] = {
        "id": item.id,
        "kind": "document",
        "document": item.document_id,
        "quote": showing.document_name,
    }
    if item.answer is None:
        context["issues"] = standing_issues([item.document_id]).order_by("-id")[:4]
    else:
        context |= _about_answer(project, user, item, item.answer)
        if item.span:
            context |= _about_span(
                project, _covering_answers(showing), item.span, labels, attributes.get(item.span.id, {})
            )
        else:
            context |= about_question(project, showing, item.answer)
        data |= context.pop("data")
    template = f"workbench/cards/{data['kind']}.html"
    return render_to_string(template, context | {"data": json.dumps(data, separators=(",", ":"))})


def _about_answer(project: Project, user: User, item: Item, answer: Answer) -> dict[str, Any]:
    """What the side of any card says."""
    history = _history(user, item)
    return {
        "answer": answer,
        "said": answer.prediction if project.shows_scores else None,
        "why": Reasons(project).why(item, answer),
        "waits_for_trust": answer.unproven and not item.sampled and project.can_manage,
        "history": history,
        "comments": [entry for entry in history if entry["comment"]],
    }


def _about_span(
    project: Project, showing: Showing, span: Span, labels: dict[str, Label], attributes: Attributes
) -> dict[str, Any]:
    said = span.prediction
    value_types = ByField((name, label.reads_as) for name, label in labels.items())
    reader = reader_of(project, span.document_id, showing.text, showing.offset)
    offered = options(project, showing, span, value_types, reader)[:MOST]
    doubtful = doubtful_edges(said.start_confidence, said.end_confidence, said.flags) if said else ()
    value_type = value_types.get(span.label, "")
    read = reading(showing.text, showing.offset, parts_of(span), value_type, reader)
    quote = " ".join(showing.slice(*part) for part in parts_of(span))
    around = passage(showing.text, showing.offset, showing.document_length)
    edges = [span.start, span.end, *(edge for option in offered for part in option.parts for edge in part)]
    return {
        "span": span,
        "attributes": {name: attribute_in_words(value) for name, value in attributes.items()},
        "options": offered,
        "doubtful": doubtful,
        "before": showing.slice(min(showing.sentence[0], span.start), span.start),
        "marked": showing.slice(span.start, span.end),
        "after": showing.slice(span.end, max(showing.sentence[1], span.end)),
        "data": {
            "kind": "span",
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
                | {"value": in_words(o.value or "") if "reading" in o.request else ""}
                for o in offered
            ],
        },
    }


def _covering_answers(showing: Showing) -> Showing:
    """A reviewer's answer may lie outside the text that was fetched around the span."""
    places = [
        answer.after
        for answer in rival_answers(showing.item)
        if answer.after and answer.after["start"] is not None
    ]
    if not places:
        return showing
    start = min(showing.offset, *(max(place["start"] - MARGIN, 0) for place in places))
    end = max(showing.offset + len(showing.text), *(place["end"] + MARGIN for place in places))
    return replace(showing, text=excerpt(showing.item.document_id, start, end), offset=start)


def _history(user: User, item: Item) -> list[dict[str, Any]]:
    decisions = Decision.objects.filter(answer=item.answer_id).select_related("user", "remark")
    if item.stage in (Item.Stage.FIRST, Item.Stage.SECOND):
        decisions = decisions.filter(user=user)  # Even a comment could give the other's answer away.
    return [
        {
            "who": decision.user.username,
            "did": DID.get(decision.action, decision.action),
            "after": decision.after if decision.action in ("adjust", "choose") else None,
            "when": decision.created_at,
            "comment": decision.remark.comment if hasattr(decision, "remark") else "",
        }
        for decision in reversed(decisions.order_by("-id")[:_MOST_HISTORY])
    ]
