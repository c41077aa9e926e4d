from typing import Any

from django.apps import AppConfig
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate

from reviewapp.review.signals import check_answered


class QualityConfig(AppConfig):
    name = "reviewapp.quality"

    def ready(self) -> None:
        check_answered.connect(_follow_inspection)
        post_migrate.connect(re_examine_certificates, sender=self)


def re_examine_certificates(**_: Any) -> None:
    """It takes today's code and tables, so it follows the migrations and is not one of them."""
    from reviewapp.projects.models import Project

    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    certified = Project.objects.filter(policy__max_error__isnull=False, policy__suspension="")
    for project in certified.exclude(policy__certificate__has_key="setup"):
        from reviewapp.quality.suspensions import re_examine

        re_examine(project)


def _follow_inspection(**sent: Any) -> None:
    """After the commit, since dealing locks other documents. Should it fail, the watcher catches up."""
    from reviewapp.quality.inspections.progress import bring_up_to_date

    def catch_up() -> None:
        bring_up_to_date(sent["project"], passed_too=False)

    transaction.on_commit(catch_up, robust=True)
