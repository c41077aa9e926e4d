"""Applying a project's policy: which answers are accepted, and which documents are read in full."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import transaction

from extraction import spans
from extraction.checks.routing import is_proven, route
from extraction.scoring.confidence.scorer import Scorer
from extraction.scoring.sample.trust import DOUBTED, band_of
from reviewapp.operations import lifecycle
from reviewapp.projects import policies
from reviewapp.projects.models import Policy, Project
from reviewapp.review.models import Answer, Item, Prediction
from reviewapp.review.writer import Request
from reviewapp.runs.models import Run
from reviewapp.runs.predictions import Proposal
from reviewapp.runs.sources import Source

REROUTE = "policy.reroute"  # The kind of operation that applies the policy again.
_ACCEPTED, _WAITING = spans.Status.AUTO_ACCEPTED.value, spans.Status.NEEDS_REVIEW.value


class Routing(NamedTuple):
    status: str
    source: int | None  # None if no trust in it could have the answer accepted.
    unproven: bool  # It waits because its source is not trusted.


class Router:
    def __init__(self, project: Project, policy: Policy | None = None) -> None:
        """`policy` is one that is not in force, to see what it would do."""
        self.project, self.policy = project, policy or project.policy
        self.scorer = Scorer.from_data(self.policy.scorer) if self.policy.scorer else None
        self._runs: dict[int, Run] = {}
        self._earlier: dict[int, Policy] = {}
        self._sources: dict[tuple[int, tuple[str, ...]], int] = {}

    def run(self, run_id: int) -> Run:
        if run_id not in self._runs:
            self._runs[run_id] = Run.objects.get(id=run_id)
        return self._runs[run_id]

    def route(self, run: Run, confidence: float | None, said: spans.Span | Proposal | Prediction) -> Routing:
        source = self._source(run, said.engines)
        is_fit = not said.flags and band_of(confidence) != DOUBTED
        if (earned := self.policy.earned_threshold(source, said.label)) is not None:
            status = _ACCEPTED if is_fit and band_of(confidence) >= earned else _WAITING
            return Routing(status, source if is_fit else None, False)
        if not self._counts(source, by_default=is_proven(said.engines)):
            return Routing(_WAITING, source if is_fit else None, not self.policy.set_by_hand)
        status = route(confidence, said.flags, self.policy.usual_threshold).value
        return Routing(status, source if is_fit or status == _ACCEPTED else None, False)

    def route_blank(self, run: Run, label: str) -> Routing:
        """An engine has looked for the value. An import or a language model may only have left it out."""
        source = self._source(run, ())
        is_earned = self.policy.earned_threshold(source, label) is not None
        has_looked = not run.is_import and "llm" not in run.engines
        is_accepted = is_earned or self._counts(source, by_default=has_looked)
        return Routing(_ACCEPTED if is_accepted else _WAITING, source, False)

    def was_sent_back(self, answer: Answer) -> bool:
        """Whether it waits because its source had lost its trust. What the source has earned since, with the
        answer out of sight, says nothing of it."""
        if answer.status != _WAITING or not (answer.unproven and answer.policy_id) or self.policy.set_by_hand:
            return False
        if answer.policy_id not in self._earlier:
            self._earlier[answer.policy_id] = Policy.objects.defer("scorer").get(id=answer.policy_id)
        trust = self._earlier[answer.policy_id].trusted.get(answer.source or 0)
        return bool(trust and trust.turned)

    def catch_up(self, document_ids: Sequence[int]) -> None:
        """Have the documents routed again if trust was earned or lost while they were being routed.
        Call it with the trail locked, which keeps the policy still."""
        newer = Project.objects.filter(id=self.project.id, policy__set_by_hand=False).exclude(
            policy=self.policy.id
        )
        if newer.exclude(policy__trust=self.policy.trust).exists():
            lifecycle.start(
                REROUTE, project=self.project, user=None, arguments={"documents": list(document_ids)}
            )

    def learned(self, text: str, found: Sequence[spans.Span]) -> list[float | None]:
        return self.scorer.score(text, found) if self.scorer else [None] * len(found)

    def reading(self, escalated: bool, first_time: bool) -> Request | None:
        rate = self.policy.document_check_rate
        drawn = first_time and random.random() < rate
        if escalated:
            return Request(Item.Reason.ESCALATED.value)
        return Request(Item.Reason.DOCUMENT_CHECK.value, rate, True) if drawn else None

    def _source(self, run: Run, engines: Sequence[str]) -> int:
        which = (run.id, tuple(engines[:1]))
        if which not in self._sources:
            self._sources[which] = Source.of(run, engines).key
        return self._sources[which]

    def _counts(self, source: int, *, by_default: bool) -> bool:
        """Whether the usual threshold applies to a source that has earned none."""
        if self.policy.set_by_hand:
            return not self.policy.holds_all
        return by_default and not (source in self.policy.trusted and self.policy.trusted[source].turned)


def router_of(project: Project) -> Router:
    """With the policy in force now, which a slow engine may have outlasted."""
    return Router(Project.objects.select_related("policy").get(id=project.id))


def announce(project: Project, run: Run) -> None:
    """Have the policy say how this run's sources stand, if it says something else. Routing does not
    change."""
    if not router_of(project).policy.trust:
        return
    with transaction.atomic():
        policy = Project.objects.select_for_update(no_key=True).get(id=project.id).policy
        if not policy.set_by_hand:
            policies.revise_policy(project=project, user=None, **_standing_of(Source.all_of(run), policy))


def _standing_of(sources: Sequence[Source], policy: Policy) -> dict[str, Any]:
    known = [policy.trusted[source.key] for source in sources if source.key in policy.trusted]
    if known:
        return policies.telling_of(min(known, key=lambda trust: (trust.threshold is not None, trust.name)))
    earlier = [
        trust for trust in policy.trusted.values() if any(own.engine in trust.engines for own in sources)
    ]
    if not earlier:
        return {}
    source = next(source for source in sources if source.engine in earlier[-1].engines)
    if source.is_proven and not any(trust.asked for trust in earlier):
        return policies.with_threshold(None)
    if policy.suspension:
        return {}  # Whatever ended the earlier trust has said why.
    name = source.name[0].upper() + source.name[1:]
    return {"suspension": f"{name} must earn trust of its own: the earlier trust does not cover it."}
