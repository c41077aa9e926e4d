from celery import shared_task

from reviewapp.operations import following
from reviewapp.projects.models import Project
from reviewapp.quality.summaries import FOLLOW


@shared_task
def watch() -> None:
    for project in following.behind(FOLLOW, Project.objects.all()):
        following.call(project, FOLLOW)
