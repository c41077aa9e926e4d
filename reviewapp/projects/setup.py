"""Making a project, and changing its settings and labels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction

from extraction.engines import engine_class
from extraction.engines.base import Setup
from extraction.engines.patterns import check_pattern
from extraction.errors import InputError
from extraction.labels import CHOICE, FIELD_TYPES, TABLE, VALUE_TYPES, Label
from extraction.records.names import is_column
from extraction.records.schema import Schema
from extraction.scoring.sample.bounds import check_target
from extraction.values.currencies import CODES, RARE_CODES
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.tables import reserve_ids
from reviewapp.errors import ConflictError
from reviewapp.projects import policies
from reviewapp.projects.guidelines import GUIDELINES
from reviewapp.projects.models import Policy, Project, Role
from reviewapp.projects.schemas import schema_of, store_schema
from reviewapp.projects.signals import definitions_changed

SETTINGS = (
    "name",
    "engines",
    "date_order",
    "currency",
    "max_error",
    "double_review_rate",
    "hide_scores",
    "keep_originals",
)
MAX_LABELS = 500
MAX_PATTERNS = 200

Engines = Sequence[str] | Mapping[str, Mapping[str, Any]]


@transaction.atomic
def create_project(
    *,
    user: User,
    slug: str,
    labels: Sequence[Label] = (),
    schema: Schema | None = None,
    engines: Engines = ("rules",),
    **settings: Any,
) -> Project:
    """A `schema` adds its fields to the labels. `settings` are any of SETTINGS and policies.RATES."""
    if not user.is_superuser:
        raise PermissionDenied("Only a site admin makes projects.")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", slug):
        raise InputError(
            "A short name (slug) is 1 to 60 letters, digits, hyphens and underscores, such as contracts-2027."
        )
    given = {name: settings.pop(name, None) for name in policies.RATES}
    rates = {name: rate for name, rate in given.items() if rate is not None}
    for name, rate in rates.items():
        policies.check_share(name, rate)
    rates["set_by_hand"] = "threshold" in rates
    if not (labels or schema):
        raise InputError("A project needs at least one label, or a schema.")
    project = Project(slug=slug, policy_id=reserve_ids(Policy, 1)[0])
    _assign(project, settings | {"name": settings.get("name") or slug, "engines": engines})
    try:
        project.save()
    except IntegrityError:
        raise ConflictError(f"There is already a project with the short name {slug}.") from None
    policy = project.policies.create(id=project.policy_id, version=1, created_by=user, **rates)
    labels = [replace(x, description=x.description or GUIDELINES.get(x.name, "")) for x in labels]
    if schema:
        labels = [*schema.labels.values(), *(label for label in labels if label.name not in schema.labels)]
        store_schema(project, schema)
    for label in labels:
        store_label(project, label)
    _check_engines(project)
    project.role = Role.ADMIN
    data = {name: getattr(project, name) for name in SETTINGS}
    data |= {"labels": [_describe(label) for label in labels], "policy": policies.describe(policy)}
    chain.start(project)
    chain.append(project, "project.created", actor=user.username, data=data)
    return project


@transaction.atomic
def update_project(*, project: Project, user: User, **settings: Any) -> None:
    """Change any of SETTINGS and policies.RATES. A threshold takes the place of all earned trust."""
    Project.objects.select_for_update(no_key=True).get(id=project.id)
    project.refresh_from_db()
    rates = {name: settings.pop(name) for name in policies.RATES if name in settings}
    before = {name: getattr(project, name) for name in settings}
    _assign(project, settings)
    check_model_names(user, before.get("engines", project.engines), project.engines)
    changes = {name: getattr(project, name) for name in before if getattr(project, name) != before[name]}
    if "engines" in changes:
        _check_engines(project)
    project.save(update_fields=changes)
    in_force = project.policy.threshold if project.policy.set_by_hand else None
    if (threshold := rates.pop("threshold", in_force)) != in_force:
        rates |= policies.with_threshold(threshold)
    policies.revise_policy(project=project, user=user, **rates)
    if changes:
        chain.append(project, "settings.changed", actor=user.username, data=changes)
    policies.guard_settings(project)


@transaction.atomic
def save_label(*, project: Project, user: User | None, label: Label) -> None:
    """Add a label, or change the one of that name."""
    Project.objects.select_for_update(no_key=True).get(id=project.id)  # Before the trail, as a policy does.
    _check_alone(project, label)
    meaning = {"value_type": label.value_type, "field": label.field}
    retyped = project.labels.filter(name=label.name).exclude(**meaning).exists()
    shape = {"field": label.field, "required": label.required, "choices": list(label.choices)}
    no_field = {"field": "", "required": False, "choices": []}
    before = project.labels.filter(name=label.name).values(*shape).first() or no_field
    store_label(project, label)
    if shape != before or (retyped and label.field):
        definitions_changed.send(Project, project=project, user=user)
    data = _describe(label) | ({"retyped": True} if retyped else {})
    chain.append(project, "label.saved", actor=user.username if user else "", data=data)
    policies.guard_settings(project)


def _check_alone(project: Project, label: Label) -> None:
    """A table and its columns come and go together, by the schema."""
    was = project.labels.filter(name=label.name).values_list("value_type", "field").first()
    is_table = TABLE in (label.value_type, was and was[0])
    if (is_table or is_column(label.name)) and was != (label.value_type, label.field):
        raise InputError(f"{label.name} is a part of a table. To add or change one, change the schema.")


def _describe(label: Label) -> dict[str, Any]:
    # Terms and patterns are often copied from documents, and the trail cannot be erased.
    return asdict(label) | {
        "patterns": len(label.patterns),
        "terms": len(label.terms),
        "choices": len(label.choices),
    }


def store_label(project: Project, label: Label) -> None:
    check_label(label, project.labels.exclude(name=label.name).count())
    project.labels.update_or_create(name=label.name, defaults=asdict(label))


def check_label(label: Label, others: int) -> Label:
    if not 0 < len(label.name) <= 100 or label.name != label.name.strip() or not label.name.isprintable():
        raise InputError(
            f"A label is 1 to 100 printable characters with no space around them: {label.name!r}."
        )
    if label.value_type not in ("", *(types := VALUE_TYPES + (FIELD_TYPES if label.field else ()))):
        raise InputError(f"The value type of {label.name} must be one of {', '.join(types)}, or empty.")
    if label.choices and (label.value_type != CHOICE or not all(map(str.strip, label.choices))):
        raise InputError(f"Only a field of the type choice has choices, and none is empty: see {label.name}.")
    if label.required and not label.field:
        raise InputError(f"Only a field can be required. Say that a document has one {label.name}, or a set.")
    if others >= MAX_LABELS:
        raise InputError(f"A project has at most {MAX_LABELS} labels.")
    if len(label.patterns) > MAX_PATTERNS:
        raise InputError(f"A label has at most {MAX_PATTERNS} patterns. For many words, use its term list.")
    for pattern in label.patterns:
        check_pattern(pattern)
    return label


def _assign(project: Project, settings: Mapping[str, Any]) -> None:
    for name, value in settings.items():
        if name not in SETTINGS:
            raise TypeError(f"A project has no setting {name}.")
        if name == "engines" and not isinstance(value, Mapping):
            value = {engine: project.engines.get(engine, {}) for engine in value}
        if name == "currency" and value and value.upper() != project.currency:
            check_currency(value)
        setattr(project, name, value)
    project.currency = project.currency and project.currency.upper()
    if not 0 < len(project.name.strip()) <= len(project.name) <= 200:
        raise InputError("A project's name is 1 to 200 characters.")
    if project.date_order not in ("", "dmy", "mdy"):
        raise InputError("date_order is dmy, mdy, or empty to ask a reviewer each time.")
    check_target(project.max_error)
    policies.check_share("double_review_rate", project.double_review_rate)


def check_model_names(user: User, before: Mapping[str, Any], engines: Mapping[str, Any]) -> None:
    """Only a site admin has the server read a folder or download a model. Making an engine may do so."""
    if user.is_superuser:
        return
    for name, given in engines.items():
        for option in engine_class(name).options:
            allowed = (
                option.default,
                *option.built_in,
                before.get(name, {}).get(option.name, option.default),
            )
            if option.names_files and given.get(option.name, option.default) not in allowed:
                raise PermissionDenied(
                    f"Only a site admin changes the option {option.name} of the engine {name}, since it has "
                    "the server read a folder or download a model."
                )


def _check_engines(project: Project) -> None:
    labels = tuple(label.spec for label in project.labels.all())
    setup = Setup(labels, project.conventions, schema=schema_of(project, labels))
    for name, options in project.engines.items():
        engine_class(name)(replace(setup, options=options))


def check_currency(currency: str) -> str:
    """Gives the code in capitals. An empty one stands for none."""
    if currency and currency.upper() not in (*CODES, *RARE_CODES):
        raise InputError(f"currency is a code such as USD or EUR, and {currency[:20]!r} is not one.")
    return currency.upper()
