from typing import TYPE_CHECKING, Any

from django.apps import AppConfig

from reviewapp.runs.signals import documents_processed

if TYPE_CHECKING:
    from extraction.engines.base import Engine


class TrainingConfig(AppConfig):
    name = "reviewapp.training"

    def ready(self) -> None:
        from reviewapp.runs.setups import OWN_ENGINES

        OWN_ENGINES["learned"] = _with_version_in_use
        documents_processed.connect(_suggest)


def _with_version_in_use(*arguments: Any) -> "Engine":
    from reviewapp.training.engine import with_version_in_use

    return with_version_in_use(*arguments)


def _suggest(**sent: Any) -> None:
    from reviewapp.training.suggestions import suggest_in_processed

    suggest_in_processed(sent["project"], sent["documents"])
