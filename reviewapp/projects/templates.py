"""Making a project from a ready-made set of labels."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from extraction.fields.templates import TEMPLATES
from extraction.labels import Label
from reviewapp.accounts.models import User
from reviewapp.projects.link_kinds import save_link_type
from reviewapp.projects.models import Project
from reviewapp.projects.setup import Engines, create_project


@transaction.atomic
def from_template(
    template: str,
    /,
    *,
    user: User,
    labels: Sequence[Label] = (),
    engines: Engines | None = None,
    **settings: Any,
) -> Project:
    """`labels` are added to the template's."""
    own = TEMPLATES[template]
    project = create_project(
        user=user, labels=[*own.labels, *labels], engines=engines or own.engines, **settings
    )
    for kind in own.links:
        save_link_type(project=project, user=user, kind=kind)
    return project
