"""The job that takes documents through the pipeline: with the engines, or with what they brought."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from django.db.models import Q
from django.db.models.functions import Now

from extraction import spans
from extraction.engines.base import Call, CallError
from extraction.errors import EngineError, InputError
from extraction.pipeline import Extraction, Pipeline
from reviewapp.db.tables import update_rows
from reviewapp.documents.doubtful_ranges import PIPELINE_FIELDS, loaded_doubts, pipeline_input
from reviewapp.documents.models import ABSENT, Document, Import, Submission
from reviewapp.documents.texts import lock_documents
from reviewapp.documents.value_readers import conventions_in
from reviewapp.operations.ledger import MAX_ATTEMPTS, add_jobs, finishing, holding
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project
from reviewapp.review.checks import NEXT
from reviewapp.review.models import Item
from reviewapp.runs import setups
from reviewapp.runs.call_rows import log_calls
from reviewapp.runs.layouts.learning import learn_the_latest
from reviewapp.runs.models import Run
from reviewapp.runs.router import announce, router_of
from reviewapp.runs.signals import documents_processed
from reviewapp.runs.store import Store
from reviewapp.runs.submissions import from_payload
from reviewapp.runs.truth import restate_truth
from reviewapp.runs.truth_records import kept_truths, truth_of


def run(job: Job) -> None:
    project = Project.objects.select_related("policy").get(id=job.project_id)
    live = Document.objects.filter(id__among=job.payload["documents"]).exclude(state__in=ABSENT)
    documents = {document.id: document for document in live.only(*PIPELINE_FIELDS).order_by("id")}
    if job.payload["engines"]:
        _run_engines(job, project, documents)
    else:
        # Predictions can replace one another, so whatever these documents were sent earlier goes in first.
        owed = (
            Submission.standing()
            .filter(document__among=documents, upload__lt=job.upload_id)
            .exclude(payload="")
        )
        for upload in Import.objects.filter(id__in=owed.values("upload")).order_by("id"):
            _store_submissions(job, project, upload, documents)
        _store_submissions(job, project, project.imports.get(id=job.upload_id or 0), documents)


def give_up(job: Job, cause: str) -> None:
    """A batch that keeps crashing is taken apart, so that only the document at fault is set aside."""
    ids = job.payload["documents"]
    if job.attempts >= MAX_ATTEMPTS and len(ids) > 1:
        Job.objects.filter(id=job.id).delete()
        like = {name: getattr(job, name) for name in ("project_id", "upload_id", "kind", "lane", "turn")}
        add_jobs([Job(payload=job.payload | {"documents": [one]}, **like) for one in ids])
    else:
        _set_aside(ids, cause)


def _mark_done(job: Job, documents: dict[int, Document]) -> None:
    """Unless another job still owes one of them something, or has set it aside."""
    owed = Submission.standing().filter(document__among=documents).exclude(payload="")
    busy = set(owed.values_list("document", flat=True))
    if not job.payload["engines"]:
        # Spans that were brought for a text which is still on its way through the engines.
        running = Job.objects.filter(project=job.project_id, kind=job.kind, payload__engines=True)
        busy.update(*running.values_list("payload__documents", flat=True))
    idle = Document.objects.filter(id__among=documents.keys() - busy, state=Document.State.PENDING)
    idle.update(state=Document.State.DONE)


def _set_aside(ids: list[int], cause: str) -> None:
    live = Document.objects.filter(id__in=ids).exclude(state__in=ABSENT).order_by("id")
    locked = live.select_for_update(no_key=True).values("id")
    Document.objects.filter(id__in=locked).update(state=Document.State.FAILED, failure=cause)


def _run_engines(job: Job, project: Project, documents: dict[int, Document]) -> None:
    if project.has_fields:
        learn_the_latest(project)
    try:
        pipeline = setups.pipeline_of(project)
        wanted = _without_records(documents).values()
        results = {document.id: _extract(project, pipeline, document) for document in wanted}
        engine_run = setups.engine_run(project, pipeline)
    except (EngineError, InputError) as error:
        _stop_the_rest(job, str(error))
        raise
    announce(project, engine_run)
    with finishing(job):
        locked = lock_documents(project, documents)
        if job.payload.get("sparing"):
            locked = _not_in_review(locked)
        _mark_done(job, locked)
        store_results(project, engine_run, locked, documents, results)


def store_results(
    project: Project,
    run: Run,
    locked: dict[int, Document],
    with_text: dict[int, Document],
    results: dict[int, Extraction],
) -> None:
    """Put what the engines found in place of what they found before. It ends with the trail's event."""
    store = Store(router_of(project), run, list(locked.values()), _room(results))
    for document in (own for own in _without_records(locked).values() if own.id in results):
        store.predictions(document, with_text[document.id].text, results[document.id], replacing=True)
    store.commit("documents.processed")
    documents_processed.send(Store, project=project, documents=locked)


def _without_records(documents: dict[int, Document]) -> dict[int, Document]:
    """No engine runs on a document that has brought its record."""
    brought = Submission.standing().filter(document__among=documents, is_record=True, truth=False)
    ids = set(brought.values_list("document", flat=True))
    return {id: document for id, document in documents.items() if id not in ids}


def _not_in_review(documents: dict[int, Document]) -> dict[int, Document]:
    """A run that nobody asked for must not change what a reviewer is looking at, or is about to check."""
    wanted = Q(lease_ends__gt=Now()) | Q(priority__lt=NEXT)
    held = Item.objects.filter(wanted, document__among=documents, state=Item.State.OPEN)
    busy = set(held.values_list("document", flat=True))
    return {id: document for id, document in documents.items() if id not in busy}


def _extract(project: Project, pipeline: Pipeline, document: Document) -> Extraction:
    remote = any(engine.remote for engine in pipeline.engines)
    try:
        return pipeline.run(pipeline_input(document), setups.StoredReplies(document) if remote else None)
    except CallError as error:
        log_calls(error.calls, setups.engine_run(project, pipeline), document)
        raise


def _stop_the_rest(job: Job, cause: str) -> None:
    """An engine that cannot run would fail every other job too, slowly. They can all be retried together."""
    with holding(job):
        like = Job.objects.filter(project=job.project_id, kind=job.kind, payload__engines=True)
        waiting = list(like.filter(state=Job.State.WAITING).select_for_update(skip_locked=True))
        like.filter(id__in=[other.id for other in waiting]).update(state=Job.State.FAILED, failure=cause)
        _set_aside([one for other in waiting for one in other.payload["documents"]], cause)


def _store_submissions(job: Job, project: Project, upload: Import, documents: dict[int, Document]) -> None:
    pipeline = setups.pipeline_of(project, engines=False)
    import_run = setups.import_run(upload)
    waiting = Submission.standing().filter(upload=upload).exclude(payload="")
    submissions = list(waiting.filter(document__among=documents).order_by("id"))
    brought = {s.id: from_payload(s.payload, documents[s.document_id].text) for s in submissions}
    results = {
        s.id: _checked(pipeline, brought[s.id], documents[s.document_id]) for s in submissions if not s.truth
    }
    if results:
        announce(project, import_run)
    actor = "" if results else upload.created_by.username
    with finishing(job) if upload.id == job.upload_id else holding(job):
        locked = lock_documents(project, documents)
        still = set(waiting.filter(document__among=locked).values_list("id", flat=True))
        stored = Submission.objects.filter(upload=upload, document__among=locked, payload="")
        begun = set(stored.values_list("document", flat=True))  # The import brought these more than once.
        Submission.objects.filter(id__among=still).update(payload="")
        _mark_done(job, locked)
        truths = kept_truths(() if results else locked)
        doubts = {}
        for group in _rounds([s for s in submissions if s.id in still]):
            for s in (s for s in group if s.truth):
                adds = s.document_id in begun or upload.options["add_truth"]
                conventions = conventions_in(project, locked[s.document_id])
                s.kept, doubts[s.id] = truth_of(brought[s.id], pipeline, conventions, adds=adds)
                truths[s.document_id].append(s.kept or {})
            marks = sum(len(truth["marks"]) for s in group for truth in truths[s.document_id])
            room = marks + _room({s.id: results[s.id] for s in group if not s.truth})
            store = Store(router_of(project), import_run, [locked[s.document_id] for s in group], room)
            for s in group:
                document, text = locked[s.document_id], brought[s.id].text
                if s.truth:
                    restate_truth(store, document, truths[document.id])
                    store.note(document, *doubts[s.id])
                else:
                    adding = document.id in begun
                    replacing = bool(import_run.model) and not adding
                    ids = store.predictions(document, text, results[s.id], replacing=replacing, adding=adding)
                    s.kept = {"predictions": ids} if import_run.model else None
                begun.add(document.id)
            update_rows(Submission, ["kept"], (s for s in group if s.kept))
            store.commit("documents.processed" if results else "truth.imported", actor)


def _checked(pipeline: Pipeline, brought: spans.Document, stored: Document) -> Extraction:
    """A raw reply is logged like one of our own calls, so that a reviewer and an auditor can read it."""
    result = pipeline.run(replace(brought, doubts=loaded_doubts(stored.doubts)))
    if brought.output is None or result.calls:
        return result
    validation = "invalid" if result.escalated else "valid"
    call = Call(
        "", "import", len(brought.text), len(result.spans), validation=validation, output=brought.output
    )
    return replace(result, calls=(call,))


def _rounds(submissions: list[Submission]) -> Iterator[list[Submission]]:
    """One file may bring a document twice with other spans. The second must see what the first stored."""
    by_document: dict[int, list[Submission]] = {}
    for submission in submissions:
        by_document.setdefault(submission.document_id, []).append(submission)
    for index in count():
        group = [each[index] for each in by_document.values() if index < len(each)]
        if not group:
            return
        yield group


def _room(results: dict[int, Extraction]) -> int:
    return sum(len(result.spans) for result in results.values())
