"""The job that follows a project's trail for its layouts, and reads outdated documents a few at a time."""

from datetime import timedelta

from django.db import transaction

from reviewapp.audit.models import Event
from reviewapp.operations.following import bookmark_of
from reviewapp.operations.ledger import holding, put_back
from reviewapp.operations.models import Job
from reviewapp.runs.layouts.learning import learn
from reviewapp.runs.layouts.rereading import due, read_again

FOLLOW = "layouts"
_EVENTS, _DOCUMENTS = 500, 100  # At a time. One event may bring more documents.
_LONGEST_RUN = timedelta(minutes=1)  # From when a job begins to read documents until it stores them.


def run(job: Job) -> None:
    has_more = _follow(job)
    if rows := due(job.project):
        read_again(job.project, rows)
    if has_more or rows:
        put_back(job)  # So one worker at most is at it, and imports have their turns.


def _follow(job: Job) -> bool:
    """Gives whether it left events unread."""
    with transaction.atomic():
        begun = sequence = bookmark_of(job).sequence
    later = Event.objects.filter(project_id=job.project_id, sequence__gt=begun).order_by("sequence")
    events = list(later.values_list("sequence", "documents", "at")[:_EVENTS])
    ids: set[int] = set()
    for number, documents, _ in events:
        if len(ids) < _DOCUMENTS:
            sequence = number
            ids.update(documents)
    if not events:
        return False
    learn(job.project, ids, events[0][2] - _LONGEST_RUN)
    with holding(job):
        bookmark = bookmark_of(job)
        bookmark.sequence = max(bookmark.sequence, sequence)
        bookmark.save()
    return sequence < events[-1][0] or len(events) == _EVENTS
