from celery import shared_task
from django.db.models import Exists, OuterRef

from reviewapp.operations import following
from reviewapp.projects.models import Label, Project
from reviewapp.runs.layouts.follow_job import FOLLOW
from reviewapp.runs.own_firm.setting import ENGINE, NOTICE


@shared_task
def watch() -> None:
    """Notice each project's own firm, as its invoices come and are reviewed."""
    for project in following.behind(
        NOTICE, Project.objects.filter(engines__has_key=ENGINE, archived_at=None)
    ):
        following.call(project, NOTICE)


@shared_task
def watch_layouts() -> None:
    """Learn from each record that people settle, and read the documents like it again."""
    fields = Label.objects.filter(project=OuterRef("id")).exclude(field="")
    for project in following.behind(FOLLOW, Project.objects.filter(Exists(fields), archived_at=None)):
        following.call(project, FOLLOW)
