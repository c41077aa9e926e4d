"""Certifying and upgrading, as operations."""

from typing import Any

from django.urls import reverse

from reviewapp.operations.kinds import UPGRADE, Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.quality.templatetags.quality import level
from reviewapp.runs.operations import moves_in_words


def _certified(done: Operation) -> Receipt:
    result, slug = done.result, done.project.slug
    if result["certified"]:
        text = (
            f"The threshold {level(result['threshold'])} is certified, on {result['evidence']:,} decisions. "
            + moves_in_words(result["returned"], result["to_release"])
        )
        return Receipt(text, reverse("quality", args=[slug]), "See Quality")
    text = (
        "No threshold can be certified yet, so the policy is unchanged. "
        f"Spans newly drawn to the front of the queue: {result['queued']:,}. "
        "Certify again once they are decided."
    )
    return Receipt(text, reverse("review", args=[slug]), "Start reviewing")


@operation("policy.certify", title="Look for a safe threshold", receipt=_certified, in_steps=True)
def certify(work: Work, **target: Any) -> Result:
    from reviewapp.quality import certificates

    return certificates.certify(work, **target)


@operation("upgrade.sources", title="Name the source of each answer", lane=UPGRADE)
def name_sources(work: Work) -> Result:
    from reviewapp.quality import upgrading

    upgrading.name_sources(work.project)
    upgrading.turn_certificate_into_trust(work.project)
    return {}
