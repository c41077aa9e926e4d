"""Holding a record back while one of its schema's checks fails.

A failure is an issue of its document, and its cells wait for as long as it lasts. It ends when a value is
mended, or when someone gives a reason, which holds for those very values.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from django.db.models import QuerySet

from extraction.records.cells import Cells
from extraction.records.checking import CHECK_FAILED, Failure, failures
from extraction.records.schema import Schema
from reviewapp.db.tables import storable
from reviewapp.documents.models import ABSENT, Document
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review import compared_values
from reviewapp.review.compared_values import ANOTHER
from reviewapp.review.models import RECORDS, Answer, Issue, Item
from reviewapp.review.reasons import ReasonKeys
from reviewapp.review.records import is_field, values_in
from reviewapp.review.standing import override

Failures = dict[str, Failure]  # By the key under which a reason for it is kept.
_DOCUMENTS_AT_A_TIME = 200


def hold_back(
    project: Project,
    schema: Schema,
    documents: Mapping[int, Document],
    answers: Mapping[int, Sequence[Answer]],
    queued: Collection[int | None],
) -> set[int]:
    """Have the cells of failed checks wait, and give those that a person is asked about.

    That is each one that nobody has looked at. If there is none, it is one that is `queued`, or the last.
    """
    cells = {id: values_in(answers[id]) for id in documents}
    compared_values.claim(project, schema, documents, cells)
    failed = _failing(project, schema, documents, cells)
    _store_issues(failed)
    asked: set[int] = set()
    for id, own in failed.items():
        by_name = defaultdict(list)
        for answer in filter(is_field, answers[id] if own else ()):
            by_name[answer.label].append(answer)
        for failure in own.values():
            held = [answer for name in failure.cells for answer in by_name[name]]
            unseen = [answer for answer in held if answer.own_status != Answer.Status.VERIFIED]
            chosen = unseen or [answer for answer in held if answer.id in queued] or held[-1:]
            asked.update(answer.id for answer in chosen)
            for answer in (answer for answer in held if answer.status in RECORDS):
                override(answer, Answer.Status.NEEDS_REVIEW.value)
    return asked


def failing(
    project: Project, schema: Schema, documents: Mapping[int, Document], cells: Mapping[int, Cells]
) -> dict[int, Failures]:
    """Those for which nobody has given a reason, were these the documents' cells. They are for a reader."""
    found = _failing(project, schema, documents, cells)
    for own in found.values():
        own |= {key: one._replace(message=_naming(one.message, one.other)) for key, one in own.items()}
    return found


def kept_with_a_reason(project: Project, documents: QuerySet[Document]) -> dict[int, list[Failure]]:
    """The checks that these documents still fail, and that a reason keeps from holding them back."""
    with_reasons = list(documents.exclude(excused=[]).only("salt", "excused").order_by("id"))
    if not with_reasons or (schema := schema_of(project)) is None:
        return {}
    kept = {}
    for at in range(0, len(with_reasons), _DOCUMENTS_AT_A_TIME):
        some = {document.id: document for document in with_reasons[at : at + _DOCUMENTS_AT_A_TIME]}
        answers = defaultdict(list)
        for answer in Answer.objects.filter(document__among=some, kind=Answer.Kind.CELL).order_by("id"):
            answers[answer.document_id].append(answer)
        cells = {id: values_in(answers[id]) for id in some}
        for id, own in _failing(project, schema, some, cells, excused=True).items():
            if own:
                kept[id] = [one._replace(message=_naming(one.message, one.other)) for one in own.values()]
    return kept


def _failing(
    project: Project,
    schema: Schema,
    documents: Mapping[int, Document],
    cells: Mapping[int, Cells],
    *,
    excused: bool = False,
) -> dict[int, Failures]:
    compared = compared_values.failures(project, schema, documents, cells)
    found, keys = {}, ReasonKeys(project, schema)
    for id, document in documents.items():
        own = [*failures(schema, cells[id]), *compared[id]] if cells[id] else []
        keyed = {keys.of(document, failure, cells[id]): failure for failure in own}
        found[id] = {key: failure for key, failure in keyed.items() if (key in document.excused) == excused}
    return found


def failed_checks(document_id: int) -> list[Issue]:
    return for_a_reader(Issue.objects.filter(document=document_id, kind=CHECK_FAILED, run=None))


def for_a_reader(issues: QuerySet[Issue]) -> list[Issue]:
    """In order, each with the name of any other document that it is about. They must not be saved."""
    found = list(issues.order_by("id"))
    for issue in found:
        issue.message = _naming(issue.message, issue.about.get("other"))
    return found


def _naming(message: str, other: int | None) -> str:
    """The other document's name is never stored with this one's issue, where its erasure would miss it."""
    stored = Document.objects.filter(id=other or 0).exclude(state__in=ABSENT)
    name = other and stored.values_list("name", flat=True).first()
    return message.replace(ANOTHER, f"The document “{name}”", 1) if name else message


def others_asked(cell: Answer, failed: Issue) -> list[int]:
    """The open items of a failed check's other cells. Once there is none, keeping this one takes a reason."""
    items = Item.objects.filter(document=cell.document_id, state=Item.State.OPEN).exclude(answer=cell)
    return list(
        items.filter(answer__label__in=failed.about["cells"]).order_by("id").values_list("id", flat=True)
    )


def standing_on(answer: Answer) -> list[Issue]:
    """The failed checks that hold this cell back."""
    issues = Issue.objects.filter(document=answer.document_id, kind=CHECK_FAILED, run=None)
    return [] if answer.owner_id else for_a_reader(issues.filter(about__cells__contains=[answer.label]))


def _store_issues(failed: Mapping[int, Failures]) -> None:
    stored = Issue.objects.filter(document__among=failed, kind=CHECK_FAILED, run=None)
    there = {
        (row.document_id, row.about["key"], row.message, row.about.get("other")): row.id for row in stored
    }
    new = []
    for id, own in failed.items():
        for key, (rule, message, cells, other, _) in own.items():
            if there.pop((id, key, storable(message), other), None) is None:
                said = {"kind": CHECK_FAILED, "message": storable(message), "raw": rule, "label": cells[-1]}
                about = {"key": key, "cells": cells, "other": other}
                new.append(Issue(document_id=id, about=about, **said))
    Issue.objects.filter(id__among=there.values()).delete()
    Issue.objects.bulk_create(new, batch_size=1000)
