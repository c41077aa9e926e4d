from typing import Any

from django.apps import AppConfig

from reviewapp.imports.signals import superseded
from reviewapp.review.signals import decisions_undone


class RemovalConfig(AppConfig):
    name = "reviewapp.removal"

    def ready(self) -> None:
        superseded.connect(_make_way)
        decisions_undone.connect(_catch_up)


def _make_way(**sent: Any) -> None:
    from reviewapp.removal.removals import make_way

    make_way(sent["upload"], sent["documents"])


def _catch_up(**sent: Any) -> None:
    from reviewapp.removal.sight import catch_up_after_undo

    catch_up_after_undo(sent["project"], sent["user"], sent["documents"])
