"""Putting a new version of a project's policy in force."""

import hashlib
from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

import orjson
from django.db import transaction
from django.utils import timezone

from extraction.checks.routing import DEFAULT_THRESHOLD
from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.projects.models import Policy, Project
from reviewapp.projects.signals import settings_changed
from reviewapp.projects.trust import IMPORT, Trust

RATES = ("threshold", "spot_check_rate", "document_check_rate")
UNCERTIFIED = {"max_error": None, "confidence": None, "certificate": None, "suspension": ""}
_READING_VALUES = ("the order of dates", "the currency")  # The settings that bear on imported answers.
_MEANING = ("name", "value_type", "field", "required")
_FIELDS = (*RATES, "set_by_hand", "scorer", "trust", *UNCERTIFIED)


def check_share(name: str, share: float) -> None:
    if not 0 <= share <= 1:
        raise InputError(f"{name} must be from 0 to 1, not {share}.")


def with_threshold(threshold: float | None) -> dict[str, Any]:
    """The changes by which a person sets the threshold or, with None, lets sources earn theirs."""
    if threshold is None:
        return UNCERTIFIED | {"threshold": DEFAULT_THRESHOLD, "set_by_hand": False, "scorer": None}
    return UNCERTIFIED | {"threshold": threshold, "set_by_hand": True, "trust": {}}


def telling_of(trust: Trust) -> dict[str, Any]:
    """The changes by which a policy says how this source stands."""
    if trust.threshold is None:
        return {"suspension": trust.why}
    terms = {name: getattr(trust, name) for name in ("threshold", "max_error", "confidence", "certificate")}
    return terms | {"suspension": ""}


@transaction.atomic
def revise_trust(
    *, project: Project, user: User | None, source: int, was: Trust | None, now: Trust
) -> Policy | None:
    """None if someone else has changed it meanwhile. Only an admin's word ends a threshold set by hand."""
    current = Project.objects.select_for_update(no_key=True).get(id=project.id).policy
    if current.trusted.get(source) != was or (current.set_by_hand and user is None):
        return None
    trust = current.trust | {str(source): asdict(now)}
    return revise_policy(project=project, user=user, trust=trust, set_by_hand=False, **telling_of(now))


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


def bound_settings(project: Project, engines: Collection[str]) -> dict[str, str]:
    """A digest of each setting that can change these engines' answers, under the words that people read."""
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
        if IMPORT not in engines or name in _READING_VALUES
    }


def meanings(project: Project) -> dict[str, list[str]]:
    return {name: meaning for name, *meaning in project.labels.values_list("name", "value_type", "field")}


def guard_settings(project: Project) -> None:
    """End the trust that was earned under other settings. Call it after any change to them."""
    current = Project.objects.select_related("policy").get(id=project.id)
    for source, trust in current.policy.trusted.items():
        if trust.threshold is not None and (lapsed := _lapsed(current, trust)):
            revise_trust(project=project, user=None, source=source, was=trust, now=lapsed)
    settings_changed.send(Project, project=project)


def _lapsed(project: Project, trust: Trust) -> Trust | None:
    now, meaning = bound_settings(project, trust.engines), meanings(project)
    changed = {name for name, digest in now.items() if trust.settings.get(name) != digest}
    if any(meaning.get(label, was) != was for label, was in trust.labels.items() if was):
        changed.add("the labels")
    if changed:
        why = f"The trust in {trust.name} does not cover a change to {' and '.join(sorted(changed))}."
        # An engine with other settings is another source. An imported model is the same, and starts again.
        since = timezone.now().isoformat() if IMPORT in trust.engines else trust.since
        return replace(trust, threshold=None, why=why, since=since)
    if trust.max_error and trust.max_error > project.max_error:
        why = f"The trust in {trust.name} was earned under a higher limit than {project.max_error * 100:g}%."
        return replace(trust, threshold=None, why=why)
    return None


def describe(policy: Policy) -> dict[str, Any]:
    scorer = orjson.dumps(policy.scorer, option=orjson.OPT_SORT_KEYS)
    return {name: getattr(policy, name) for name in ("version", "certified", *_FIELDS)} | {
        "scorer": hashlib.sha256(scorer).hexdigest() if policy.scorer else None
    }
