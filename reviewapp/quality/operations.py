"""Certifying, as an operation."""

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

    return certificates.certify(work, **target)


@operation("upgrade.certificate", title="Test an earlier release's certificate again", lane=UPGRADE)
def re_examine_certificate(work: Work) -> Result:
    from reviewapp.quality.suspensions import re_examine

    re_examine(work.project)
    return {}
