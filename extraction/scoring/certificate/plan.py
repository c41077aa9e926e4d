"""From decisions to a policy: fit on half of the documents, and certify on the other half."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from extraction.scoring.certificate.guarantee import Certificate, Shortfall, certify, check_target, shortfall
from extraction.scoring.confidence.fingerprints import fingerprint
from extraction.scoring.confidence.fit import MIN_TO_LEARN, Example, fit
from extraction.scoring.confidence.scorer import Scorer
from extraction.scoring.weights import Case


@dataclass(frozen=True, slots=True)
class Observation:
    example: Example
    eligible: bool = True  # False: a flag sends it to review whatever its score.
    group: Hashable = None  # See sampling.Case.
    count: float = 1.0


@dataclass(frozen=True, slots=True)
class Proposal:
    model: dict[str, Any]  # Empty where the threshold is on the raw score.
    cases: list[Case]  # What the certificate was tested on.
    certificate: Certificate | None = None
    shortfall: Shortfall | None = None  # Its floor is a raw score.


def fits_the_score(document: Hashable) -> bool:
    """A document's half never changes, so none that certified one score has shaped an earlier one."""
    return int(fingerprint(str(document)), 16) % 2 == 0


def cases(observations: Sequence[Observation], model: dict[str, Any]) -> list[Case]:
    """The spans that a threshold could accept, scored as routing would score them."""
    scorer, found = Scorer.from_data(model), []
    for o in observations:
        e = o.example
        learned = e.scored_by(scorer)
        score = e.raw if learned is None else learned
        if o.eligible and score is not None:
            wrong = None if e.right is None else not e.right
            found.append(
                Case(e.document, score, wrong, raw=e.raw, label=e.label, count=o.count, group=o.group)
            )
    return found


def propose(observations: Sequence[Observation], max_error: float, confidence: float = 0.95) -> Proposal:
    """The raw score needs no fitting, so it is tested on every document. The one that accepts more wins."""
    check_target(max_error, confidence)
    raw = cases(observations, {})
    options: list[tuple[dict[str, Any], list[Case]]] = [({}, raw)]
    fitting = [
        o.example for o in observations if o.example.right is not None and fits_the_score(o.example.document)
    ]
    level = confidence
    if len(fitting) >= MIN_TO_LEARN:
        level = 1 - (1 - confidence) / 2  # Two scores may be tried, so each gets half of the risk.
        if (model := fit(fitting))["kind"] != "raw":
            held_out = [o for o in observations if not fits_the_score(o.example.document)]
            options.append((model, cases(held_out, model)))
    tried = [Proposal(model, found, certify(found, max_error, level)) for model, found in options]
    best = max(tried, key=lambda p: p.certificate.coverage if p.certificate else 0.0)
    return best if best.certificate else replace(tried[0], shortfall=shortfall(raw, max_error, confidence))
