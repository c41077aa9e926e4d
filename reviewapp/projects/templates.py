"""Making a project from a ready-made set of labels, or schema."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from extraction.fields.templates import TEMPLATES
from extraction.labels import Label
from extraction.records.schema import Schema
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
    schema = Schema.from_json(own.schema) if own.schema else None
    project = create_project(
        user=user, labels=[*own.labels, *labels], schema=schema, engines=engines or own.engines, **settings
    )
    for kind in own.links:
        save_link_type(project=project, user=user, kind=kind)
    return project
