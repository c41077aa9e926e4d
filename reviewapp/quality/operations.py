"""Certifying and routing again, as operations."""

from typing import Any

from django.urls import reverse

from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.quality.templatetags.quality import level
from reviewapp.runs import rerouting


def _certified(done: Operation) -> Receipt:
    result, slug = done.result, done.project.slug
    if result["certified"]:
        text = (
            f"The threshold {level(result['threshold'])} is certified, on {result['evidence']:,} decisions. "
            + _moved(result["returned"], result["to_release"])
        )
        return Receipt(text, reverse("policy", args=[slug]), "See the policy")
    text = (
        "No threshold can be certified yet, so the policy is unchanged. "
        f"Spans newly drawn to the front of the queue: {result['queued']:,}. "
        "Certify again once they are decided."
    )
    return Receipt(text, reverse("review", args=[slug]), "Start reviewing")


@operation("policy.certify", title="Certify a threshold", receipt=_certified, in_steps=True)
def certify(work: Work, **target: Any) -> Result:
    from reviewapp.quality import certificates

    return certificates.certify(
        project=work.project, user=work.user, in_batches=work.over_documents, **target
    )


def _rerouted(done: Operation) -> Receipt:
    text = _moved(done.result["returned"], done.result["released"])
    if links := done.result.get("links_returned"):
        text += f" Links sent back to review: {links:,}."
    return Receipt(text, reverse("policy", args=[done.project.slug]), "See the policy")


@operation("policy.reroute", title="Apply the policy to every span", receipt=_rerouted, in_steps=True)
def reroute(work: Work) -> Result:
    documents = rerouting.to_route_again(work.project)
    moved = work.over_documents(
        documents, lambda locked: rerouting.route_again(work.project, locked, back=True, forward=True)
    )
    links = {"links_returned": moved["links_returned"]} if moved["links_returned"] else {}
    return {"returned": moved["returned"], "released": moved["released"], **links}


def _moved(returned: int, released: int) -> str:
    return f"Accepted spans sent back to review: {returned:,}. Waiting spans accepted: {released:,}."
