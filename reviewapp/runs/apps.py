from typing import TYPE_CHECKING, Any

from django.apps import AppConfig

from reviewapp.projects.signals import definitions_changed
from reviewapp.runs.signals import documents_processed

if TYPE_CHECKING:
    from extraction.engines.base import Engine


class RunsConfig(AppConfig):
    name = "reviewapp.runs"

    def ready(self) -> None:
        from reviewapp.runs.setups import OWN_ENGINES

        OWN_ENGINES["invoices"] = _with_noticed
        definitions_changed.connect(_follow_definitions)
        documents_processed.connect(_notice_own_firm)


def _with_noticed(*arguments: Any) -> "Engine":
    from reviewapp.runs.own_firm.setting import with_noticed

    return with_noticed(*arguments)


def _notice_own_firm(**sent: Any) -> None:
    from reviewapp.runs.own_firm.setting import notice_after_the_last

    notice_after_the_last(sent["project"])


def _follow_definitions(**sent: Any) -> None:
    from reviewapp.runs.operations import follow_definitions

    follow_definitions(
        project=sent["project"],
        user=sent["user"],
        documents=sent.get("documents"),
        new_links=sent.get("new_links"),
    )
