"""A person's word on links and attributes. Each is a decision, so it is in the trail and can be undone."""

import json
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.http import Http404

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_document_of
from reviewapp.errors import ConflictError
from reviewapp.links.models import Attribute, Description, Link
from reviewapp.links.standing import attributes_of, standing_links
from reviewapp.projects.models import Project
from reviewapp.review.journal import Context, Journal
from reviewapp.review.models import GONE, Decision, Item, Span
from reviewapp.review.undo import restorer
from reviewapp.review.verdicts import MAX_VALUE

_PERSON = Span.Settled.PERSON.value
_CHANGED = "That has been changed since. Look at it again."


@transaction.atomic
def decide_link(
    *,
    project: Project,
    user: User,
    source: int,
    target: int,
    label: str,
    joined: bool = True,
    instead_of: int | None = None,
    context: Context,
) -> Decision:
    """Say that two spans are joined, or are not. `instead_of` is a link that this one corrects."""
    document = lock_document_of(project, Span, source)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    if earlier := journal.earlier("link", document_id=document.id):
        return earlier
    ends = _live(document, source, target)
    kind = project.link_types.filter(name=label).first()
    if kind is None:
        known = ", ".join(project.link_types.values_list("name", flat=True)) or "none"
        raise InputError(f"The project has no kind of link {label!r}. It has: {known}.")
    if source == target or not kind.joins(ends[0].label, ends[1].label):
        raise InputError(
            f"A {label} link leads from {' or '.join(kind.sources)} "
            f"to another span, of {' or '.join(kind.targets)}."
        )
    unborn = {"project": project, "document": document, "status": Span.Status.RETIRED, "version": 0}
    link = Link.objects.get_or_create(source_id=source, target_id=target, label=label, defaults=unborn)[0]
    answers = {link: Span.Status.VERIFIED if joined else Span.Status.REJECTED}
    if instead_of not in (None, link.id):
        standing = {
            one.link.id: one.link for one in standing_links(project, [document.id]).get(document.id, ())
        }
        if instead_of not in standing:
            raise ConflictError(_CHANGED)
        answers[standing[instead_of]] = Span.Status.REJECTED
    before = [[one.id, one.version + 1, one.status, one.settled, one.answers] for one in answers]
    asked = list(answers)[-1]
    if _needs_another(project, user, asked, source if joined else 0):
        answers = {one: Span.Status(one.status) for one in answers}
    told = [_settle(one, status.value, _PERSON, one.answers) for one, status in answers.items()]
    decision = journal.record(
        "link", document, kept={"links": before}, told={"links": told} | _finished(document)
    )
    journal.close()
    return decision


@restorer("link")
def _restore_links(document: Document, kept: Mapping[str, Any]) -> dict[str, Any]:
    links = document.links.in_bulk([row[0] for row in kept["links"]])
    later = Decision.objects.filter(document=document, action="link", undone_by=None)
    for id, version, *_ in kept["links"]:
        if any(row[0] == id and row[1] > version for own in later for row in own.before["links"]):
            raise ConflictError("That link was decided again since. Undo that first.")
    told = [_settle(links[id], *state) for id, _, *state in kept["links"]]
    return {"links": told} | _finished(document)


def _needs_another(project: Project, user: User, link: Link, choice: int) -> bool:
    """In double review, note this answer. It settles the link if it is the second alike, or the third."""
    if link.answers is None or link.status != Span.Status.NEEDS_REVIEW:
        return False
    is_disputed = len(link.answers) > 1
    if any(who == user.id for who, _ in link.answers) and not (is_disputed and project.can_manage):
        raise ConflictError("You have already answered this. It is waiting for another reviewer.")
    is_agreed = any(chosen == choice for _, chosen in link.answers)
    link.answers = [*link.answers, [user.id, choice]]
    return not (is_disputed or is_agreed)


def _settle(link: Link, status: str, settled: str, answers: list[list[int]] | None) -> dict[str, int | str]:
    link.status, link.settled, link.answers, link.version = status, settled, answers, link.version + 1
    link.save(update_fields=["status", "settled", "answers", "version"])
    return link.audited


@transaction.atomic
def describe_span(
    *, project: Project, user: User, span_id: int, values: Mapping[str, bool | str | None], context: Context
) -> Decision:
    """Set some of a span's attributes. None, or an empty text, takes one away."""
    document = lock_document_of(project, Span, span_id)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    if earlier := journal.earlier("describe", document_id=document.id):
        return earlier
    [span] = _live(document, span_id)
    defined = {attribute.name: attribute for attribute in project.attributes.filter(label=span.label)}
    for name, value in values.items():
        if name not in defined:
            raise InputError(
                f"{span.label} has no attribute {name!r}. It has: {', '.join(defined) or 'none'}."
            )
        _check_value(defined[name], value)
    merged = {**attributes_of(project, [document.id]).get(span.id, {}), **values}
    kept = {name: value for name, value in merged.items() if value not in (None, "")}
    row = document.descriptions.create(span=span, values=kept, settled=_PERSON)
    told = {"described": span.id, "attributes": chain.seal(document.salt, json.dumps(kept, sort_keys=True))}
    decision = journal.record(
        "describe", document, kept={"description": row.id}, told=told | _finished(document)
    )
    journal.close()
    return decision


@restorer("describe")
def _restore_attributes(document: Document, kept: Mapping[str, Any]) -> dict[str, Any]:
    row = Description.objects.get(id=kept["description"])
    if document.descriptions.filter(span=row.span_id, settled=_PERSON, id__gt=row.id).exists():
        raise ConflictError("Those attributes were changed again since. Undo that first.")
    row.delete()
    return {"described": row.span_id} | _finished(document)


def _check_value(attribute: Attribute, value: bool | str | None) -> None:
    if value not in (None, "") and not attribute.spec.takes(value):
        raise InputError(f"{attribute.name} is {attribute.spec.values_in_words}.")
    if isinstance(value, str) and (len(value) > MAX_VALUE or "\0" in value):
        raise InputError(f"An attribute's text has at most {MAX_VALUE:,} characters, and no NUL.")


def _finished(document: Document) -> dict[str, Any]:
    """The change feed says again that the document has finished, so that its readers fetch it."""
    return {} if document.items.filter(state=Item.State.OPEN).exists() else {"finished": [document.id]}


def _live(document: Document, *ids: int) -> list[Span]:
    spans = document.spans.in_bulk(ids)
    if spans.keys() != set(ids):
        raise Http404("Those spans are not all in one document.")
    if any(span.status in GONE for span in spans.values()):
        raise ConflictError("That span has been rejected, split or merged since. Look at it again.")
    return [spans[id] for id in ids]
