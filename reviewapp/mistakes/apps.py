from typing import Any

from django.apps import AppConfig

from reviewapp.imports.signals import superseded


class MistakesConfig(AppConfig):
    name = "reviewapp.mistakes"

    def ready(self) -> None:
        superseded.connect(_make_way)


def _make_way(**sent: Any) -> None:
    from reviewapp.mistakes.removals import make_way

    make_way(sent["upload"], sent["documents"])
