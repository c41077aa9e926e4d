from importlib import import_module
from typing import Any

from django.apps import AppConfig

from reviewapp.projects.signals import template_applied


class LinksConfig(AppConfig):
    name = "reviewapp.links"

    def ready(self) -> None:
        from reviewapp.links.standing import has_attribute
        from reviewapp.review.filters import SPAN_FILTERS

        SPAN_FILTERS["attribute"] = has_attribute
        import_module("reviewapp.links.decisions")  # It tells undo how to put them back.
        template_applied.connect(_add_link_types)


def _add_link_types(**sent: Any) -> None:
    from reviewapp.links.definitions import save_link_type

    for kind in sent["template"].links:
        save_link_type(project=sent["project"], user=sent["user"], kind=kind)
