"""Reading documents again, once an example of their layout has taught something new."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from extraction.engines import engine_class
from extraction.errors import EngineError, InputError
from extraction.layouts.marks import share_of
from extraction.pipeline import Extraction, Pipeline
from reviewapp.accounts.models import User
from reviewapp.documents.doubtful_ranges import PIPELINE_FIELDS, pipeline_input
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_documents
from reviewapp.projects.models import Project
from reviewapp.review.models import Item
from reviewapp.runs import setups
from reviewapp.runs.layouts.learning import learn, learn_the_latest
from reviewapp.runs.models import Layout
from reviewapp.runs.predictions import latest_passes
from reviewapp.runs.process_job import store_results
from reviewapp.runs.router import announce

_AT_ONCE = 8  # Documents.
_NEAREST, _NEAREST_ITEMS = 10, 500
_ALWAYS = 3  # Lessons for which every document is read again. After them, only when their number has doubled.
_KEEPING_REPLIES = {"llm"}  # The engines that can run again without their server.


class _NotPaidForError(Exception):
    """The language model would have to be asked."""


class _PaidReplies(setups.StoredReplies):
    def get(self, key: str) -> str:
        if (reply := super().get(key)) is None:
            raise _NotPaidForError
        return reply


def due(project: Project) -> list[Layout]:
    """The next few. Those at the front of the queue never wait for further lessons."""
    items = Item.objects.filter(project=project, state=Item.State.OPEN).order_by("priority", "document")
    front = list(dict.fromkeys(items.values_list("document", flat=True)[:_NEAREST_ITEMS]))[:_NEAREST]
    free = _outdated(project).exclude(Exists(_held().filter(document=OuterRef("document"))))
    nearest = sorted(free.filter(document__in=front), key=lambda row: front.index(row.document_id))
    others = free.filter(Q(lessons_read__lt=_ALWAYS) | Q(lessons__gte=2 * F("lessons_read")))
    others, is_waiting = others.order_by("document"), Exists(items.filter(document=OuterRef("document")))
    return nearest[:_AT_ONCE] or list(others.filter(is_waiting)[:_AT_ONCE]) or list(others[:_AT_ONCE])


def read_before_dealing(project: Project, user: User, ids: Collection[int]) -> bool:
    """Records that are about to go to a person's page must know what that person has just taught. Gives
    whether any was read again."""
    indexed = Layout.objects.filter(document__among=ids)
    marks = dict(indexed.values_list("document", "marks")) if ids else {}
    if new := set(ids) - marks.keys():
        learn(project, new, project.created_at)
        marks = dict(indexed.values_list("document", "marks"))
    if not any(marks.values()):
        return False
    learn_the_latest(project, user)
    free = _outdated(project).exclude(Exists(_held(user).filter(document=OuterRef("document"))))
    rows = list(free.filter(document__among=ids))
    read_again(project, rows, user)
    return bool(rows)


def alike_among(others: Sequence[int], document_id: int) -> list[int] | None:
    """Those that may have this document's layout. None if it has no layout."""
    rows = Layout.objects.filter(document__among=[document_id, *others]).values_list("document", "marks")
    marks = dict(rows)
    own = marks.get(document_id)
    return [id for id in others if share_of(marks.get(id, ()), own)] if own else None


def read_again(project: Project, rows: Sequence[Layout], dealt_to: User | None = None) -> None:
    """One that cannot be read at no cost keeps what it has. One that someone has taken stays marked."""
    if not rows:
        return
    current, spared = Project.objects.select_related("policy").get(id=project.id), set[int]()
    with suppress(EngineError, InputError):  # A run that somebody asks for will report it.
        if {name for name in current.engines if engine_class(name).remote} <= _KEEPING_REPLIES:
            spared = _read(current, [row.document_id for row in rows], dealt_to)
    for row in (row for row in rows if row.document_id not in spared):
        Layout.objects.filter(document=row.document_id, lessons=row.lessons).update(lessons_read=row.lessons)


def _outdated(project: Project) -> QuerySet[Layout]:
    rows = Layout.objects.filter(project=project, lessons__gt=F("lessons_read"))
    return rows.filter(document__state=Document.State.DONE)


def _held(besides: User | None = None) -> QuerySet[Item]:
    """A random check spares no document: most have one, and it is lost only if its own value changes."""
    held = Item.objects.filter(state=Item.State.OPEN, lease_ends__gt=Now())
    return held.exclude(holder=besides) if besides else held


def _read(project: Project, ids: Collection[int], dealt_to: User | None) -> set[int]:
    """But for those that brought their own predictions. Gives the documents that were spared."""
    before = {id: own.id for id, own in latest_passes(ids).items() if not own.run.is_import}
    stored = Document.objects.filter(id__among=before, state=Document.State.DONE).only(*PIPELINE_FIELDS)
    documents = {document.id: document for document in stored}
    if not documents:
        return set()
    pipeline = setups.pipeline_of(project)
    results = {id: found for id, document in documents.items() if (found := _extract(pipeline, document))}
    if not results:
        return set()
    run = setups.engine_run(project, pipeline)
    announce(project, run)
    with transaction.atomic():
        locked = lock_documents(project, results)
        spared = set(_held(dealt_to).filter(document__among=locked).values_list("document", flat=True))
        spared |= {id for id, own in latest_passes(locked).items() if own.id != before.get(id)}
        if free := {id: document for id, document in locked.items() if id not in spared}:
            store_results(project, run, free, documents, results)
    return spared


def _extract(pipeline: Pipeline, document: Document) -> Extraction | None:
    is_remote = any(engine.remote for engine in pipeline.engines)
    try:
        result = pipeline.run(pipeline_input(document), _PaidReplies(document) if is_remote else None)
    except _NotPaidForError:
        return None
    return replace(result, calls=())
