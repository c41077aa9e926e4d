"""Applying a project's policy: which spans are accepted, and which items are queued."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from extraction import spans
from extraction.checks.routing import route
from extraction.scoring.certificate.reach import Reach
from extraction.scoring.confidence.scorer import Scorer
from reviewapp.operations.ledger import enqueue
from reviewapp.projects.models import Policy, Project
from reviewapp.projects.policies import guard_settings, revise_policy
from reviewapp.review.models import Item, Prediction
from reviewapp.runs.coverage import digest_of
from reviewapp.runs.models import Run


@dataclass(frozen=True, slots=True)
class Ticket:
    """Why an item is queued."""

    reason: str
    chance: float = 1
    sampled: bool = False
    stage: str = Item.Stage.ONLY.value


_DOUBT = Ticket(Item.Reason.DOUBT.value)
_DOUBLE = Ticket(Item.Reason.DOUBT.value, stage=Item.Stage.FIRST.value)


class Router:
    def __init__(self, project: Project, policy: Policy | None = None) -> None:
        """`policy` is one that is not in force, to see what it would do."""
        self.project, self.policy = project, policy or project.policy
        self.scorer = Scorer.from_data(self.policy.scorer) if self.policy.scorer else None
        self.certificate = (self.policy.certificate or {}) if self.policy.certified else None

    @property
    def holds_queue(self) -> bool:
        """The certificate does not vouch for spans that are already waiting."""
        return self.certificate is not None and self.certificate.get("release") is None

    def covers(self, run: Run) -> bool:
        return self.certificate is None or self.certificate.get("setup") == digest_of(run)

    def covered(self, run: Run, length: int, found: Sequence[spans.Span]) -> list[bool]:
        """Which of a document's predictions, in reading order, the certificate covers. With none, all are."""
        if self.certificate is None or not self.covers(run):
            return [self.certificate is None] * len(found)
        reach, labels = Reach(**self.certificate["reach"]), self.certificate["labels"]
        within = iter(reach.covered(length, [span.confidence for span in found if not span.flags]))
        return [not span.flags and next(within) and span.label in labels for span in found]

    def predates_settings(self, predicted_at: datetime) -> bool:
        since = self.certificate and self.certificate.get("since")
        return bool(since and predicted_at <= datetime.fromisoformat(since))

    def catch_up(self, document_ids: Sequence[int]) -> None:
        """Have the documents routed again if a certificate came into force while they were being routed.
        Call it with the trail locked, which keeps the policy still."""
        newer = Project.objects.filter(id=self.project.id).exclude(policy=self.policy.id)
        if newer.filter(policy__max_error__isnull=False, policy__suspension="").exists():
            enqueue(
                self.project, "reroute", {"documents": list(document_ids), "back": True, "forward": False}
            )

    def learned(self, text: str, found: Sequence[spans.Span]) -> list[float | None]:
        return self.scorer.score(text, found) if self.scorer else [None] * len(found)

    def status(self, confidence: float | None, said: spans.Span | Prediction, covered: bool) -> str:
        if self.policy.suspension or not covered or self.policy.distrusts(said.engines):
            return spans.Status.NEEDS_REVIEW.value
        return route(confidence, said.flags, self.policy.threshold).value

    def ticket(self, status: str) -> Ticket | None:
        """Draws the spot checks, and the items that two people review."""
        rate = self.policy.spot_check_rate
        if status == spans.Status.AUTO_ACCEPTED and random.random() >= rate:
            return None
        ticket = _DOUBLE if random.random() < self.project.double_review_rate else _DOUBT
        if status == spans.Status.NEEDS_REVIEW:
            return ticket
        return Ticket(Item.Reason.SPOT_CHECK.value, rate, True, ticket.stage)

    def document_ticket(self, escalated: bool, first_time: bool) -> Ticket | None:
        rate = self.policy.document_check_rate
        drawn = first_time and random.random() < rate
        if escalated:
            return Ticket(Item.Reason.ESCALATED.value)
        return Ticket(Item.Reason.DOCUMENT_CHECK.value, rate, True) if drawn else None


def router_of(project: Project) -> Router:
    """With the policy in force now, which a slow engine may have outlasted."""
    return Router(Project.objects.select_related("policy").get(id=project.id))


def guard_certificate(project: Project, run: Run) -> None:
    """A certificate holds for the setup that it was measured on. Any other suspends it."""
    guard_settings(project)
    router = router_of(project)
    if router.certificate is not None and not router.covers(run):
        covered = router.certificate.get("engines", {})
        changed = sorted(name for name, version in run.engines.items() if covered.get(name) != version)
        names = ", ".join(changed or run.engines)
        cause = f"Its certificate does not cover the current model, prompt or settings of: {names}."
        revise_policy(project=project, user=None, suspension=cause)
