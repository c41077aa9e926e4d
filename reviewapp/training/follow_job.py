"""The job that follows a learning project's trail, stores the phrases judged, and suggests the new ones."""

from collections.abc import Iterator

import orjson
from django.db.models import F, QuerySet
from django.utils import timezone

from reviewapp.audit.models import Event
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_documents
from reviewapp.operations.following import bookmark_of
from reviewapp.operations.ledger import add_jobs, finishing
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project
from reviewapp.runs.batches import QUICK_CHARACTERS, groups
from reviewapp.training import suggestions
from reviewapp.training.models import JudgedPhrase, TrainingNeed

FOLLOW = "training.follow"
_EVENTS = 500  # That one job reads.
_SETTLED = ("verified", "rejected")


def run(job: Job) -> None:
    """A job suggests some phrases in some documents, or else reads the trail."""
    with finishing(job):
        if "documents" in job.payload:
            _suggest(job.project, job.payload["documents"], job.payload["phrases"])
        else:
            _follow(job.project, job)


def _follow(project: Project, job: Job) -> None:
    Project.objects.select_for_update(no_key=True).only("id").get(id=project.id)  # No erasure is under way.
    bookmark = bookmark_of(job)
    events = Event.objects.filter(project_id=project.id, sequence__gt=bookmark.sequence).order_by("sequence")
    spans, read = set(), 0
    for bookmark.sequence, payload in events.values_list("sequence", "payload")[:_EVENTS]:
        event = orjson.loads(payload)
        spans |= {s["id"] for s in event["spans"] if s["status"] in _SETTLED or s.get("was") in _SETTLED}
        read += sum(s["status"] in _SETTLED or s.get("was") in _SETTLED for s in event.get("answers", ()))
        read += "complete" in event["data"] and event["action"].startswith("decision.")
    bookmark.save()
    if spans or read:
        TrainingNeed.objects.get_or_create(project=project)
        TrainingNeed.objects.filter(project=project).update(
            changes=F("changes") + len(spans) + read, changed_at=timezone.now()
        )
    if spans:
        _update_suggestions(project, spans)


def _update_suggestions(project: Project, spans: set[int]) -> None:
    touched = suggestions.store_judged(project, spans)
    standing = suggestions.phrases(project, {words for _, words in touched})
    others = JudgedPhrase.objects.filter(project=project, verified=True).exclude(span_id__among=spans)
    old = set(others.filter(words__in={words for _, words in standing}).values_list("label", "words"))
    new = JudgedPhrase.objects.filter(span_id__among=spans, verified=True).values_list("label", "words", "id")
    judged = {(label, words): id for label, words, id in new if (label, words) in standing.keys() - old}
    if judged:
        documents = suggestions.documents_with(project, {words for _, words in judged})
        payloads = ({"documents": ids, "phrases": list(judged.values())} for ids in _batches(documents))
        add_jobs([Job(project=project, kind=FOLLOW, payload=p, turn=n) for n, p in enumerate(payloads)])
    if gone := touched - standing.keys():
        for ids in _batches(suggestions.with_suggestions(project, {words for _, words in gone})):
            suggestions.withdraw(project, lock_documents(project, ids), gone)


def _batches(documents: QuerySet[Document]) -> Iterator[list[int]]:
    return groups(dict(documents.order_by("id").values_list("id", "length")), QUICK_CHARACTERS)


def _suggest(project: Project, document_ids: list[int], phrase_ids: list[int]) -> None:
    words = set(JudgedPhrase.objects.filter(id__among=phrase_ids).values_list("words", flat=True))
    suggestions.suggest(project, lock_documents(project, document_ids), suggestions.phrases(project, words))
