from typing import Any

from django.apps import AppConfig

from reviewapp.imports.signals import superseded


class RemovalConfig(AppConfig):
    name = "reviewapp.removal"

    def ready(self) -> None:
        superseded.connect(_make_way)


def _make_way(**sent: Any) -> None:
    from reviewapp.removal.removals import make_way

    make_way(sent["upload"], sent["documents"])
