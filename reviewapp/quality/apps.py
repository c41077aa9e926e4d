from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate


class QualityConfig(AppConfig):
    name = "reviewapp.quality"

    def ready(self) -> None:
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
