"""Setting the policy: by a certificate, or by hand."""

from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

from django.db import transaction

from extraction.errors import InputError
from extraction.scoring.certificate.plan import Proposal, propose
from extraction.scoring.certificate.stock import NO_SCORE
from extraction.scoring.certificate.targets import check_target
from extraction.scoring.certificate.trade_offs import trade_off
from extraction.scoring.certificate.wagers import Draw
from extraction.scoring.confidence import fit
from extraction.scoring.weights import Case
from reviewapp.accounts.models import User
from reviewapp.errors import ConflictError
from reviewapp.operations import lifecycle
from reviewapp.operations.work import Work
from reviewapp.projects import policies
from reviewapp.projects.models import Policy, Project
from reviewapp.quality import population, samples
from reviewapp.quality.models import Sample
from reviewapp.quality.observations import examples_of
from reviewapp.quality.stocktaking import Stocktaking, take_stock
from reviewapp.runs import rerouting
from reviewapp.runs.coverage import SetupInUse, setup_in_use
from reviewapp.runs.router import REROUTE, Router


@dataclass(frozen=True)
class Preview:
    project: Project
    max_error: float
    confidence: float
    settings: dict[str, str]
    setup: SetupInUse | None
    taken: Stocktaking
    proposal: Proposal

    @cached_property
    def policy(self) -> dict[str, Any]:
        """The fields of the policy that the certificate allows."""
        certificate, setup = self.proposal.certificate, self.setup
        assert certificate
        assert setup
        stored = asdict(certificate)
        stored |= {
            "coverage": certificate.coverage * self.taken.unflagged_share,
            "documents": len(certificate.documents),
            "labels": self.taken.labels_in(set(certificate.documents)),
            "engines": setup.engines,
            "setup": setup.digest,
            "since": setup.since and setup.since.isoformat(),
            "settings": self.settings,
        }
        return {
            "threshold": certificate.threshold,
            "set_by_hand": False,
            "scorer": self.proposal.model or None,
            "max_error": self.max_error,
            "confidence": self.confidence,
            "certificate": stored,
            "suspension": "",
        }

    @property
    def router(self) -> Router:
        return Router(self.project, Policy(**self.policy))

    def as_json(self) -> dict[str, Any]:
        certificate, shortfall = self.proposal.certificate, self.proposal.shortfall
        found: dict[str, Any] = {
            "certified": certificate is not None,
            "max_error": self.max_error,
            "confidence": self.confidence,
            "score": self.proposal.model.get("kind", "raw"),
            "trade_off": self._trade_off(),
        }
        if certificate:
            stored = self.policy["certificate"]
            found |= {
                name: stored[name] for name in ("threshold", "coverage", "documents", "reach", "labels")
            }
            found |= {"evidence": certificate.decisions, "release_from": certificate.release}
            found |= rerouting.preview(self.router)
        if shortfall:
            found |= {"decisions_needed": shortfall.decisions_needed, "promising": shortfall.promising}
            found |= {"evidence": shortfall.decisions, "available": len(shortfall.checks)}
        return found

    def _trade_off(self) -> list[dict[str, Any]]:
        stock = self.proposal.stock
        scored = stock.where(stock.score > NO_SCORE)
        columns = (scored.key, scored.score, scored.wrong, scored.answered)
        cases = []
        for key, score, wrong, answered in zip(*(column.tolist() for column in columns), strict=True):
            entry = self.taken.entries[key]
            cases.append(
                Case(entry.document, score, wrong if answered else None, 1.0, entry.raw, entry.label)
            )
        share = self.taken.unflagged_share * len(scored) / (len(stock) or 1)
        return [asdict(p) | {"coverage": p.coverage * share} for p in trade_off(cases, self.confidence)]


def preview(project: Project, max_error: float, confidence: float) -> Preview:
    """What could be certified now. It changes nothing."""
    check_target(max_error, confidence)
    settings, setup = policies.bound_settings(project), setup_in_use(project)
    taken = take_stock(project, setup)
    drawn = Sample.objects.filter(project=project).order_by("id").values_list("last_document", "frontier")
    proposal = propose(
        taken.stock,
        max_error,
        confidence,
        draws=[Draw(*row) for row in drawn],
        decided=taken.decided,
        describe=partial(examples_of, list(taken.entries.values())),
    )
    return Preview(project, max_error, confidence, settings, setup, taken, proposal)


def certify(work: Work, *, max_error: float, confidence: float, release: bool) -> dict[str, Any]:
    """Put a certified threshold in force. If there is none, queue the sample that it takes.

    What the certificate does not cover goes back to review first, so the word "certified" never stands over
    it, even if this is cut short.
    """
    project, user = work.project, work.user
    found = preview(project, max_error, confidence)
    outcome = found.as_json()
    if shortfall := found.proposal.shortfall:
        return outcome | {"queued": samples.queue_spans(project, user, found.taken, shortfall)}
    accepted = rerouting.with_spans(project, rerouting.ACCEPTED)
    moved = work.over_documents(accepted, partial(rerouting.send_back, found.router))
    project.policy = _put_in_force(found, user)
    releasing = release and outcome["release_from"] is not None
    lifecycle.start(REROUTE, project=project, user=user, arguments={"forward": releasing})
    outcome |= {"version": project.policy.version, "returned": moved["returned"], "releasing": releasing}
    return outcome if releasing else outcome | {"to_release": 0}


@transaction.atomic
def _put_in_force(found: Preview, user: User) -> Policy:
    project = Project.objects.select_for_update(no_key=True).get(id=found.project.id)
    if policies.bound_settings(project) != found.settings:
        raise ConflictError(
            "The project's settings changed while the threshold was tested. Certify it again."
        )
    return policies.revise_policy(project=project, user=user, **found.policy)


def set_by_hand(*, project: Project, user: User, threshold: float | None, learned: bool) -> Policy:
    """An uncertified threshold, on the raw score or on one fitted to every decision. None is the default."""
    policies.check_share("The threshold", threshold or 0)
    model = None
    if learned and threshold is not None:
        setup = setup_in_use(project)
        rows = population.load(project).rows
        decided = [row for row in rows if setup and row.run in setup.runs and row.right is not None]
        model = fit.fit(list(examples_of(decided).values()))
        if model["kind"] == "raw":
            raise InputError(f"There is no learned confidence to use yet. {model['reason']}")
    changes = policies.with_threshold(threshold) | {"scorer": model}
    project.policy = policies.revise_policy(project=project, user=user, **changes)
    return project.policy
