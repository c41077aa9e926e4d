from typing import Any

from django.apps import AppConfig

from reviewapp.projects.signals import reviewer_leaving


class ReviewConfig(AppConfig):
    name = "reviewapp.review"

    def ready(self) -> None:
        reviewer_leaving.connect(_release_assignments)


def _release_assignments(**sent: Any) -> None:
    from reviewapp.review.assignments import release

    release(project=sent["project"], member=sent["member"], actor=sent["actor"])
