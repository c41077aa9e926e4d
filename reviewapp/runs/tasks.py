from celery import shared_task

from reviewapp.operations import following
from reviewapp.projects.models import Project
from reviewapp.runs.own_firm.setting import ENGINE, NOTICE


@shared_task
def watch() -> None:
    """Notice each project's own firm, as its invoices come and are reviewed."""
    for project in following.behind(
        NOTICE, Project.objects.filter(engines__has_key=ENGINE, archived_at=None)
    ):
        following.call(project, NOTICE)
