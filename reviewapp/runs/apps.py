from typing import Any

from django.apps import AppConfig

from reviewapp.projects.signals import definitions_changed


class RunsConfig(AppConfig):
    name = "reviewapp.runs"

    def ready(self) -> None:
        definitions_changed.connect(_follow_definitions)


def _follow_definitions(**sent: Any) -> None:
    from reviewapp.runs.operations import follow_definitions

    follow_definitions(
        project=sent["project"],
        user=sent["user"],
        documents=sent.get("documents"),
        new_links=sent.get("new_links"),
    )
