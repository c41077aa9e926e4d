from typing import Any

from django.apps import AppConfig
from django.db import transaction

from reviewapp.review.signals import check_answered


class QualityConfig(AppConfig):
    name = "reviewapp.quality"

    def ready(self) -> None:
        check_answered.connect(_follow_inspection)


def _follow_inspection(**sent: Any) -> None:
    """After the commit, since dealing locks other documents. Should it fail, the watcher catches up."""
    from reviewapp.quality.inspections.progress import bring_up_to_date

    def catch_up() -> None:
        bring_up_to_date(sent["project"], passed_too=False)

    transaction.on_commit(catch_up, robust=True)
