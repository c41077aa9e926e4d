"""What a project of an earlier release needs for the sample. A migration leaves it as an operation."""

from dataclasses import asdict

import pgtrigger
from django.db.models import Q
from django.utils import timezone

from reviewapp.projects import policies
from reviewapp.projects.models import Policy, Project
from reviewapp.projects.trust import IMPORT, Trust
from reviewapp.quality.snapshot import Snapshot
from reviewapp.quality.standing import Standing
from reviewapp.review.models import UNSEEN, Answer
from reviewapp.runs.sources import Source, sources_in_use, sources_of

_UNSUPPORTED = (
    "The upgrade tested the certificate under stricter rules, and the decisions so far do not support it, "
    "once errors found in bulk count. Its source has to earn trust again."
)


def name_sources(project: Project) -> None:
    could_pass = Q(prediction__flags=[], settled="") & ~Q(confidence__lt=0.5)
    answers = Answer.objects.filter(
        Q(status=Answer.Status.AUTO_ACCEPTED) | could_pass, project=project, status__in=UNSEEN
    )
    for source in sources_of(project).values():
        own = answers.filter(prediction__run__among=source.runs)
        (own if source.engine == IMPORT else own.filter(prediction__engines__0=source.engine)).update(
            source=source.key
        )


def turn_certificate_into_trust(project: Project) -> None:
    """A certificate of 0.2.0 stays as it is. One of 0.1, which names no setup, has to be earned again."""
    policy, known = project.policy, sources_of(project)
    if policy.max_error is None or policy.trust:
        return
    Project.objects.filter(id=project.id).update(max_error=policy.max_error)
    sources, certificate = [known[source.key] for source in sources_in_use(project)], policy.certificate or {}
    covered = [own for own in sources if certificate.get("engines", {}).get(own.engine) == own.version]
    if policy.suspension:
        trust = {own.key: _held_back(own, policy.suspension) for own in sources}
    elif "setup" in certificate:
        trust = {own.key: _as_certified(project, own) for own in covered}
    else:
        for source in sources:
            standing = Standing(
                Snapshot.of(project), source, policy.max_error, policy.confidence or 0.95, asked=True
            )
            earned = standing.earned() if source in covered else None
            now = earned or _held_back(source, _UNSUPPORTED)
            policies.revise_trust(project=project, user=None, source=source.key, was=None, now=now)
        return
    with pgtrigger.ignore("projects.Policy:no_change"):
        Policy.objects.filter(id=policy.id).update(trust={key: asdict(own) for key, own in trust.items()})


def _held_back(source: Source, why: str) -> Trust:
    return Trust(
        source.name, {source.engine: source.version}, why=why, turned=True, since=timezone.now().isoformat()
    )


def _as_certified(project: Project, source: Source) -> Trust:
    policy, meanings = project.policy, policies.meanings(project)
    certificate = policy.certificate or {}
    # Those that are out of sight count too, so a certificate whose evidence was taken back ends at once.
    right = Answer.objects.filter(
        Q(status="verified") | Q(overridden="verified"), project=project, settled="person"
    )
    evidence = right.filter(prediction__run__among=source.runs, decisions__created_at__lt=policy.created_at)
    return Trust(
        source.name,
        {source.engine: source.version},
        policy.threshold,
        policy.max_error,
        policy.confidence,
        asked=True,
        labels={label: meanings.get(label, []) for label in certificate["labels"]},
        settings=policies.bound_settings(project, [source.engine]),
        evidence=list(evidence.order_by("-id").values_list("id", flat=True).distinct()[:200]),
        **{name: certificate[name] for name in ("coverage", "decisions", "documents")},
    )
