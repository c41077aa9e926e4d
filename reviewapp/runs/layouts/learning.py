"""Keeping the index of layouts true to what people have settled, and marking what that outdates."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from extraction.engines.layouts import LONGEST, LayoutEngine
from extraction.layouts.examples import Example
from extraction.layouts.marks import HEAD_ROWS, hashed_marks, share_of
from extraction.layouts.reading import is_news
from extraction.page.grid import Grid
from reviewapp.accounts.models import User
from reviewapp.db.rows import query
from reviewapp.documents.doubtful_ranges import PIPELINE_FIELDS, pipeline_input
from reviewapp.documents.models import ABSENT, Document
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.models import Answer, Decision, Item
from reviewapp.runs.layouts.examples import SHARE, Examples
from reviewapp.runs.models import Layout

_DECISIONS = 500  # Among which a person's latest is looked for.
_ALIKE = f"SELECT document_id FROM (SELECT * FROM runs_layout WHERE project_id = %s) layouts, {SHARE}"


def learn(project: Project, ids: Collection[int], read_since: datetime | None = None) -> None:
    """Bring these documents' rows up to date. It can safely be done twice, and at the same time.

    The engines began on them no earlier than `read_since`, so they may have missed what was learned after it.
    """
    if not ids or (schema := schema_of(project)) is None:
        return
    gists = _gists(ids)
    _index(project, ids, gists.keys(), read_since)
    examples = Examples(project, schema)
    for row in Layout.objects.filter(document__among=ids).exclude(marks=[]).order_by("document"):
        if row.gist != (gist := gists.get(row.document_id)):
            example = examples.of(row.document_id) if gist else None
            teaches = example and is_news(example, examples.for_grid(example.spots.grid))
            _note(project, row, gist, example if teaches else None)


def learn_the_latest(project: Project, user: User | None = None) -> None:
    """From the document that was last decided, which the trail's follower may not have reached."""
    latest = (
        Decision.objects.filter(project=project).order_by("-id").values_list("document", "user")[:_DECISIONS]
    )
    learn(project, [id for id, decider in latest if user is None or decider == user.id][:1])


def outdate(project: Project, row: Layout, lesson: Example | None) -> None:
    """Mark the documents like an example that wait, or in which a field that it corrects passed unseen.

    With no `lesson`, the example is withdrawn. Then whatever was accepted on a layout's word is marked, and
    nothing is put off. Call it with the project locked.
    """
    alike = [id for (id,) in query(_ALIKE, project.id, row.marks, len(row.marks)) if id != row.document_id]
    accepted = Answer.objects.filter(document=OuterRef("document"), status=Answer.Status.AUTO_ACCEPTED)
    if lesson:
        accepted = accepted.filter(label__regex=rf"^({'|'.join(map(re.escape, lesson.corrected))})(\[|$)")
    else:
        accepted = accepted.filter(prediction__engines=[LayoutEngine.name])
    waiting = Item.objects.filter(document=OuterRef("document"), state=Item.State.OPEN)
    removed = Document.objects.filter(
        id=OuterRef("document"), state=Document.State.REMOVED
    )  # It may come back.
    wanted = Exists(waiting) | Exists(accepted) | Exists(removed)
    changes = {"lessons": F("lessons") + 1, "lessons_read": F("lessons_read") if lesson else 0}
    Layout.objects.filter(wanted, document__among=alike).update(**changes)


def _gists(ids: Collection[int]) -> dict[int, int]:
    """For each document that is present and has verified cells, a number that changes when they do."""
    cells = Answer.objects.filter(document__among=ids, kind=Answer.Kind.CELL, status=Answer.Status.VERIFIED)
    versions = defaultdict(list)
    present = cells.filter(owner=None).exclude(document__state__in=ABSENT)
    for document, *version in present.order_by("id").values_list("document", "id", "version"):
        versions[document].append(version)
    return {document: zlib.crc32(repr(own).encode()) + 1 for document, own in versions.items()}


def _index(project: Project, ids: Collection[int], settled: Collection[int], since: datetime | None) -> None:
    """Give each document a row, once it has been read or settled."""
    present = Document.objects.filter(project=project, id__among=ids).exclude(state__in=ABSENT)
    new = present.filter(
        Q(state=Document.State.DONE) | Q(id__among=settled), layout=None, length__lte=LONGEST
    )
    documents = new.only(*PIPELINE_FIELDS, "created_at").iterator(50)
    rows = [
        (Layout(project=project, document_id=own.id, marks=_marks(own)), own.created_at) for own in documents
    ]
    if not rows:
        return
    with transaction.atomic():
        _lock(project)
        lately = Layout.objects.filter(project=project, is_news=True, learned_at__gt=since or timezone.now())
        news = list(lately.values_list("marks", "learned_at"))
        for row, came_at in rows:
            row.lessons = int(any(at and at > came_at and share_of(marks, row.marks) for marks, at in news))
        still = set(present.values_list("id", flat=True))
        Layout.objects.bulk_create(
            [row for row, _ in rows if row.document_id in still], ignore_conflicts=True
        )


def _marks(stored: Document) -> Sequence[int]:
    """Only its head is laid out."""
    document = pipeline_input(stored)
    text = document.text if document.layout else "\n".join(document.text.split("\n")[: 10 * HEAD_ROWS])
    return hashed_marks(Grid(replace(document, text=text, layout=document.layout[:1])))


@transaction.atomic
def _note(project: Project, row: Layout, gist: int | None, lesson: Example | None) -> None:
    _lock(project)
    changes = {"gist": gist, "is_news": bool(lesson), "learned_at": timezone.now() if gist else None}
    is_first = Layout.objects.filter(document=row.document_id, gist=row.gist).update(**changes)
    if is_first and (lesson or row.is_news):
        outdate(project, row, lesson)
    if is_first and gist is None and _has_missed_something(row):
        Layout.objects.filter(document=row.document_id).update(lessons=F("lessons") + 1, lessons_read=0)


def _has_missed_something(row: Layout) -> bool:
    """While it was settled, no lesson came to it, and none was taken from it."""
    examples = Layout.objects.filter(project=row.project_id, is_news=True, marks__overlap=row.marks)
    from_examples = Answer.objects.filter(document=row.document_id, prediction__engines=[LayoutEngine.name])
    alike = (share_of(marks, row.marks) for marks in examples.values_list("marks", flat=True))
    return from_examples.exists() or any(alike)


def _lock(project: Project) -> None:
    """No erasure is under way then, and nobody else is marking documents."""
    Project.objects.select_for_update(no_key=True).only("id").get(id=project.id)
