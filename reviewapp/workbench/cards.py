"""An item as the page shows it: its HTML, which carries the data that the editor needs."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.template.loader import render_to_string

from extraction.checks.routing import doubtful_edges, explain, reasons
from extraction.fields.sheet import attribute_in_words
from extraction.records.names import ByField
from extraction.spans import GUESSED, Attributes
from reviewapp.accounts.models import User
from reviewapp.documents.originals.leaves import with_pictures
from reviewapp.documents.texts import excerpt
from reviewapp.documents.value_readers import reader_of
from reviewapp.projects.models import Label, Policy, Project
from reviewapp.review.attributes import attributes_in
from reviewapp.review.models import GONE, Answer, Decision, Issue, Item, Span
from reviewapp.review.queue import MARGIN, Showing
from reviewapp.review.shapes import as_parts
from reviewapp.workbench.cell_context import about_cell
from reviewapp.workbench.drafts import reading
from reviewapp.workbench.field_cards import candidates, near_the_span, open_question, question
from reviewapp.workbench.options import MOST, in_words, options, parts_of, rival_answers
from reviewapp.workbench.passages import first_shown, neighbours, passage
from reviewapp.workbench.question_cards import about_question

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
_UNPREDICTED = {
    "blank": "Nobody has said yet whether anything is missing here.",
    "piece": "Its span was split or merged, and nobody has said whether this still holds.",
    "known": "It came with a table of known values, and was not found in the text.",
    "open": "Its text does not settle its value.",
    "end": "Its source no longer gives it, but a person has linked or described it.",
}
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
        context["issues"] = Issue.objects.filter(document=item.document_id).order_by("-id")[:4]
    else:
        field = None if item.answer.owner_id else labels.get(item.answer.label)
        record = about_cell(item.answer, labels) if field and field.field else {}
        context |= record | _about_answer(project, user, item, item.answer, bool(record.get("checks")))
        if item.span and (field is None or field.shape.is_read):
            context |= _about_span(
                project, _covering_answers(showing), item.span, labels, attributes.get(item.span.id, {})
            )
        else:
            context |= about_question(project, showing, item.answer, labels)
        data |= context.pop("data")
        if record.get("checks") or record.get("row"):
            data["checks"] = record["checks"]
            data["wording"] = [*data.get("wording", ()), json.dumps(record)]
    template = f"workbench/cards/{data['kind']}.html"
    return render_to_string(template, context | {"data": json.dumps(data, separators=(",", ":"))})


def _about_answer(project: Project, user: User, item: Item, answer: Answer, fails: bool) -> dict[str, Any]:
    """What the side of any card says."""
    history, said = _history(user, item), answer.prediction if project.shows_scores else None
    is_held_back = fails and answer.overridden and item.reason == Item.Reason.DOUBT  # The check says why.
    tells_why = (project.shows_scores or (answer.overridden and not fails)) and not is_held_back
    return {
        "answer": answer,
        "said": said,
        "flagged": said.notes
        if said and said.flags and answer.kind == Answer.Kind.CELL and not answer.owner_id
        else "",
        "why": _why(item, answer) if tells_why else [],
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
    offered = options(project, showing, span, value_types, reader)
    field = labels[span.label] if span.label in labels and labels[span.label].field else None
    quotes, asks = {}, ""
    if field:
        asks = open_question(
            field, span, reader.read(field.reads_as, span.start, span.end, as_parts(span.parts))
        )
        offered = candidates(project, showing, span, offered, asks)
        quotes = {o.parts: showing.slice(o.parts[0][0], o.parts[-1][1])[:80] for o in offered if o.parts}
        showing = near_the_span(showing, span)
    offered = offered[:MOST]
    doubtful = doubtful_edges(said.start_confidence, said.end_confidence, said.flags) if said else ()
    value_type = value_types.get(span.label, "")
    read = reading(showing.text, showing.offset, parts_of(span), value_type, reader)
    quote = " ".join(showing.slice(*part) for part in parts_of(span))
    around = passage(showing.text, showing.offset, showing.document_length)
    edges = [span.start, span.end]
    edges += () if field else (edge for option in offered for part in option.parts for edge in part)
    return {
        "span": span,
        "field": field,
        "question": field and question(field, span.label, asks),
        "asks": asks,
        "attributes": {name: attribute_in_words(value) for name, value in attributes.items()},
        "options": offered,
        "doubtful": doubtful,
        "before": showing.slice(min(showing.sentence[0], span.start), span.start),
        "marked": showing.slice(span.start, span.end),
        "after": showing.slice(span.end, max(showing.sentence[1], span.end)),
        "data": {
            "kind": "span",
            "asks": ""
            if not asks
            else "reading"
            if any("reading" in o.request for o in offered)
            else "value",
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
                | ({"words": quotes.get(o.parts, o.value)} if field else {})
                | ({"keeps": o.value == span.value and not o.rejects} if field else {})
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


def _why(item: Item, answer: Answer) -> list[str]:
    if answer.overridden and item.reason == Item.Reason.DOUBT:
        return ["It has been given more than one value, and holds only one. Choose among them."]
    if item.sampled and item.reason == Item.Reason.DOUBT and answer.source is not None:
        return ["It was drawn at random, to learn whether answers like it can pass unseen."]
    if item.reason == Item.Reason.DOUBT and answer.prediction is None:
        if answer.is_blank or answer.owner_id:
            return [_UNPREDICTED["blank" if answer.is_blank else "piece"]]
        return [_UNPREDICTED["known" if answer.settled == "import" else "open" if answer.settled else "end"]]
    if item.reason == Item.Reason.SPOT_CHECK:
        return ["A spot check: it was drawn at random, to measure how often unreviewed answers are wrong."]
    policy, codes = Policy.objects.filter(id=answer.policy_id or 0).defer("scorer", "certificate").first(), []
    if policy and answer.prediction:
        codes = reasons(answer.confidence, answer.flags, policy.threshold_for(answer.source, answer.label))
    if not codes and policy and policy.holds_all:
        return ["Automatic acceptance was suspended."]
    if answer.owner_id:
        codes = [code for code in codes if code != GUESSED]
    return [explain(code) for code in codes] or ["It was not accepted automatically."]


def _history(user: User, item: Item) -> list[dict[str, Any]]:
    decisions = Decision.objects.filter(answer=item.answer_id).select_related("user", "remark")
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
