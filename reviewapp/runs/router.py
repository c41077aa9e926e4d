"""Applying a project's policy: which spans are accepted, and which items are queued."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from extraction import spans
from extraction.checks.routing import route
from extraction.scoring.confidence.scorer import Scorer
from reviewapp.projects.models import Policy, Project
from reviewapp.projects.policies import revise_policy
from reviewapp.review.models import Item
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
    def __init__(self, project: Project) -> None:
        self.project, self.policy = project, project.policy
        self.scorer = Scorer.from_data(self.policy.scorer) if self.policy.scorer else None

    def covers(self, run: Run) -> bool:
        return not _uncovered(self.policy, run)

    def learned(self, text: str, found: Sequence[spans.Span]) -> list[float | None]:
        return self.scorer.score(text, found) if self.scorer else [None] * len(found)

    def status(self, confidence: float | None, flags: Collection[str]) -> str:
        if self.policy.suspension:
            return spans.Status.NEEDS_REVIEW.value
        return route(confidence, flags, self.policy.threshold).value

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


def guard_certificate(project: Project, run: Run) -> None:
    """A certificate holds for the engines that it was measured on. Any other suspends it."""
    if changed := _uncovered(project.policy, run):
        cause = f"Its certificate does not cover the current model or prompt of: {', '.join(changed)}."
        revise_policy(project=project, user=None, suspension=cause)


def _uncovered(policy: Policy, run: Run) -> list[str]:
    if not policy.certified:
        return []
    covered = (policy.certificate or {}).get("engines", {})
    return sorted(name for name, version in run.engines.items() if covered.get(name) != version)
