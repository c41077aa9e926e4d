"""Applying a project's policy: which spans are accepted, and which items are queued."""

import random
from collections.abc import Sequence
from datetime import datetime

from extraction import spans
from extraction.checks.routing import route
from extraction.scoring.certificate.reach import Reach
from extraction.scoring.confidence.scorer import Scorer
from reviewapp.operations import lifecycle
from reviewapp.projects.models import Policy, Project
from reviewapp.projects.policies import guard_settings, revise_policy
from reviewapp.review.models import Item, Prediction
from reviewapp.review.writer import Request, for_doubt
from reviewapp.runs.coverage import digest_of
from reviewapp.runs.models import Run
from reviewapp.runs.predictions import Proposal

REROUTE = "policy.reroute"  # The kind of operation that applies the policy again.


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
            arguments = {"documents": list(document_ids), "forward": False}
            lifecycle.start(REROUTE, project=self.project, user=None, arguments=arguments)

    def learned(self, text: str, found: Sequence[spans.Span]) -> list[float | None]:
        return self.scorer.score(text, found) if self.scorer else [None] * len(found)

    def status(
        self, confidence: float | None, said: spans.Span | Proposal | Prediction, covered: bool
    ) -> str:
        if self.policy.suspension or not covered or self.policy.distrusts(said.engines):
            return spans.Status.NEEDS_REVIEW.value
        return route(confidence, said.flags, self.policy.threshold).value

    def spot_check(self) -> Request | None:
        """Draws the accepted spans that a person looks at."""
        rate = self.policy.spot_check_rate
        if random.random() >= rate:
            return None
        return Request(Item.Reason.SPOT_CHECK.value, rate, True, for_doubt(self.project).stage)

    def reading(self, escalated: bool, first_time: bool) -> Request | None:
        rate = self.policy.document_check_rate
        drawn = first_time and random.random() < rate
        if escalated:
            return Request(Item.Reason.ESCALATED.value)
        return Request(Item.Reason.DOCUMENT_CHECK.value, rate, True) if drawn else None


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
