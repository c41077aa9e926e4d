"""Reading waiting documents again, once an example of their layout has taught something new."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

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
from reviewapp.runs.layouts.learning import learn_the_latest
from reviewapp.runs.models import Layout, Run
from reviewapp.runs.predictions import latest_passes
from reviewapp.runs.process_job import in_use, store_results

_AT_ONCE = 8  # Documents.
_NEAREST, _NEAREST_ITEMS = 10, 500
_ALWAYS = 3  # Lessons for which every document is read again. After them, only when their number has doubled.
_LLM = "llm"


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
    free = _outdated(project).exclude(Exists(in_use().filter(document=OuterRef("document"))))
    nearest = sorted(free.filter(document__in=front), key=lambda row: front.index(row.document_id))
    others = free.filter(Q(lessons_read__lt=_ALWAYS) | Q(lessons__gte=2 * F("lessons_read")))
    return nearest[:_AT_ONCE] or list(others.order_by("document")[:_AT_ONCE])


def read_before_dealing(project: Project, user: User, ids: Collection[int]) -> bool:
    """Records that are about to go to a person's page must know what that person has just taught. Gives
    whether any was read again."""
    if not (ids and Layout.objects.filter(document__among=ids).exclude(marks=[]).exists()):
        return False
    learn_the_latest(project, user)
    free = _outdated(project).exclude(Exists(in_use(user).filter(document=OuterRef("document"))))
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
    ids, spared = [row.document_id for row in rows], set[int]()
    current = Project.objects.select_related("policy").get(id=project.id) if ids else project
    for run, own in _by_last_run(ids).items():
        try:
            if pipeline := _free_pipeline(current, run):
                spared |= _read(current, pipeline, own, dealt_to)
        except (EngineError, InputError):
            continue  # A run that somebody asks for will report it.
    for row in (row for row in rows if row.document_id not in spared):
        Layout.objects.filter(document=row.document_id, lessons=row.lessons).update(lessons_read=row.lessons)


def _outdated(project: Project) -> QuerySet[Layout]:
    rows = Layout.objects.filter(project=project, lessons__gt=F("lessons_read"))
    return rows.filter(document__state=Document.State.DONE)


def _by_last_run(ids: Collection[int]) -> dict[Run, list[int]]:
    """But for the documents that brought their own predictions."""
    passes = latest_passes(ids) if ids else {}
    runs = Run.objects.filter(id__in={own.run_id for own in passes.values()}).order_by("id")
    return {
        run: [id for id, own in passes.items() if own.run_id == run.id] for run in runs if not run.is_import
    }


def _free_pipeline(project: Project, run: Run) -> Pipeline | None:
    """One that asks no server. A language model has its prompt of this run, whose replies are kept."""
    remote = {name for name in project.engines if engine_class(name).remote}
    if not remote:
        return setups.pipeline_of(project)
    if remote != {_LLM} or _LLM not in run.engines:
        return None
    first = project.runs.filter(engines__llm=run.engines[_LLM]).earliest("id")
    moments: tuple[datetime | None, ...] = (None, first.created_at)
    for moment in moments:
        pipeline = setups.pipeline_of(project, examples_before=moment)
        if any(engine.version == run.engines[_LLM] for engine in pipeline.engines):
            return pipeline
    return None


def _read(project: Project, pipeline: Pipeline, ids: Collection[int], dealt_to: User | None) -> set[int]:
    """Gives the documents that were spared."""
    stored = Document.objects.filter(id__among=ids, state=Document.State.DONE).only(*PIPELINE_FIELDS)
    documents = {document.id: document for document in stored}
    before = {id: own.id for id, own in latest_passes(documents).items()}
    results = {id: found for id, document in documents.items() if (found := _extract(pipeline, document))}
    run = setups.engine_run(project, pipeline)
    with transaction.atomic():
        locked = lock_documents(project, results)
        spared = set(in_use(dealt_to).filter(document__among=locked).values_list("document", flat=True))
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
