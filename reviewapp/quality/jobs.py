"""The work that follows from a project's latest decisions. Each step can safely be done twice."""

from datetime import timedelta

from django.utils import timezone

from reviewapp.operations.following import bookmark_of
from reviewapp.operations.ledger import finishing
from reviewapp.operations.models import Job
from reviewapp.projects.counts import counts
from reviewapp.quality import summaries
from reviewapp.quality.following import follow
from reviewapp.quality.habits import learn_corrections
from reviewapp.quality.models import Backlog, Summary

_REFRESH_EVERY = timedelta(minutes=10)  # For a large project whose dashboard nobody is looking at.


def run(job: Job) -> None:
    project = job.project
    sequence, tally = summaries.head_of(project), counts(project.id)
    level = {"open_items": tally.summary["open_items"]}
    Backlog.objects.update_or_create(project=project, day=timezone.now().date(), defaults=level)
    summary, _ = Summary.objects.get_or_create(project=project)
    marker = [tally.of("decision"), tally.of("document", "removed", "erased")]
    follow(project)
    if marker != (summary.learned_from or [0, 0]):
        learn_corrections(project)
    old = not summary.made_at or summary.made_at < timezone.now() - _REFRESH_EVERY
    if job.payload.get("refresh") or (old and tally.summary["spans"] > summaries.SMALL):
        summaries.refresh(project)
    with finishing(job):
        Summary.objects.filter(project=project).update(learned_from=marker)
        bookmark = bookmark_of(job)
        bookmark.sequence = sequence
        bookmark.save()
