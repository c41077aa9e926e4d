"""Putting a new version of a project's policy in force."""

import hashlib
from typing import Any

import orjson
from django.db import transaction

from extraction.checks.routing import DEFAULT_THRESHOLD
from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.projects.models import Policy, Project

RATES = ("threshold", "spot_check_rate", "document_check_rate")
UNCERTIFIED = {"max_error": None, "confidence": None, "certificate": None, "suspension": ""}
_MEANING = ("name", "value_type", "field", "required")
_FIELDS = (*RATES, "set_by_hand", "scorer", *UNCERTIFIED)


def check_share(name: str, share: float) -> None:
    if not 0 <= share <= 1:
        raise InputError(f"{name} must be from 0 to 1, not {share}.")


def with_threshold(threshold: float | None) -> dict[str, Any]:
    """The changes by which a person sets the threshold or, with None, goes back to the default."""
    if threshold is None:
        return UNCERTIFIED | {"threshold": DEFAULT_THRESHOLD, "set_by_hand": False, "scorer": None}
    return UNCERTIFIED | {"threshold": threshold, "set_by_hand": True}


@transaction.atomic
def revise_policy(*, project: Project, user: User | None, **changes: Any) -> Policy:
    """A new version that differs from the current one by `changes`. It ends with an audit event."""
    current = Project.objects.select_for_update(no_key=True).get(id=project.id).policy
    fields = {name: getattr(current, name) for name in _FIELDS}
    if fields | changes == fields:
        return current
    for name in RATES:
        check_share(name, changes.get(name, 0))
    policy = project.policies.create(version=current.version + 1, created_by=user, **(fields | changes))
    project.policy = policy
    project.save(update_fields=["policy"])
    action = "policy.suspended" if changes.get("suspension") else "policy.changed"
    chain.append(project, action, actor=user.username if user else "", data=describe(policy))
    return policy


def bound_settings(project: Project) -> dict[str, str]:
    """A digest of each setting that can change a span, under the words that a suspension uses for it."""
    labels = project.labels.order_by("name")
    settings = {
        "the engines or their options": project.engines,
        "the order of dates": project.date_order,
        "the currency": project.currency,
        "the labels": [row if row[2] else row[:2] for row in labels.values_list(*_MEANING)],
        "the patterns or terms": [row for row in labels.values_list("patterns", "terms") if any(row)],
    }
    return {
        name: hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]
        for name, value in settings.items()
    }


def guard_settings(project: Project) -> None:
    """Suspend a certificate that was granted under other settings. Call it after any change to them."""
    current = Project.objects.select_related("policy").get(id=project.id)
    bound = (current.policy.certificate or {}).get("settings")
    if not bound or not current.policy.certified:
        return
    if changed := [name for name, digest in bound_settings(current).items() if bound.get(name) != digest]:
        cause = f"Its certificate does not cover a change to {' and '.join(changed)}."
        revise_policy(project=project, user=None, suspension=cause)


def describe(policy: Policy) -> dict[str, Any]:
    scorer = orjson.dumps(policy.scorer, option=orjson.OPT_SORT_KEYS)
    return {name: getattr(policy, name) for name in ("version", "certified", *_FIELDS)} | {
        "scorer": hashlib.sha256(scorer).hexdigest() if policy.scorer else None
    }
