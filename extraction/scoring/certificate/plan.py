"""From decisions to a policy, on the engine's own confidence or on a learned one."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from extraction.scoring.certificate import guarantee
from extraction.scoring.certificate.guarantee import Certificate, Shortfall
from extraction.scoring.certificate.stock import NO_SCORE, Stock
from extraction.scoring.certificate.targets import check_target
from extraction.scoring.certificate.wagers import Draw
from extraction.scoring.confidence.fingerprints import fingerprint
from extraction.scoring.confidence.fit import MIN_OF_EACH, MIN_TO_LEARN, Example, fit
from extraction.scoring.confidence.scorer import Scorer

# A confidence is learned from the first so many decisions and no others, so that trying again tests the same
# one. Each size has its own share of the risk that is set aside for learning.
_MILESTONES = {MIN_TO_LEARN * 2**step: 1 / 4 if step < 2 else 1 / 8 for step in range(6)}
_FOR_LEARNING = 0.1

Describer = Callable[[], Mapping[int, Example]]  # Reads the documents, and describes each key's span.


@dataclass(frozen=True, slots=True)
class Proposal:
    model: dict[str, Any]  # Empty where the threshold is on the raw score.
    stock: Stock  # What the certificate was tested on, scored as routing would score it.
    certificate: Certificate | None = None
    shortfall: Shortfall | None = None


def fits_the_score(document: Hashable) -> bool:
    """A document's half never changes, so none that certified one score has shaped an earlier one."""
    return int(fingerprint(str(document)), 16) % 2 == 0


def propose(
    stock: Stock,
    max_error: float,
    confidence: float = 0.95,
    *,
    draws: Sequence[Draw] = (),
    decided: Sequence[int] = (),
    describe: Describer = dict,
) -> Proposal:
    """The raw score is tested on every document, and a learned one on half. The one that accepts more wins.

    `decided` has the keys of the spans that people decided one by one, in the order in which they did.
    """
    check_target(max_error, confidence)
    risk = 1 - confidence
    for_learning = risk * _FOR_LEARNING if (stock.raw > NO_SCORE).any() else risk
    for_raw = risk * (1 - _FOR_LEARNING)
    reach = guarantee.reach_for(stock, max_error, for_raw)
    best = Proposal({}, stock, guarantee.certify(stock, max_error, for_raw, reach=reach, draws=draws))
    everything = best.certificate and best.certificate.threshold <= stock.within(reach).raw.min()
    if not everything and (learned := _learn(stock, decided, describe)):
        model, held_out, share = learned
        found = guarantee.certify(
            held_out, max_error, for_learning * share, reach=reach, draws=draws, starts=guarantee.EVENLY
        )
        if found and (best.certificate is None or found.coverage > best.certificate.coverage):
            best = Proposal(model, held_out, found)
    if best.certificate:
        return best
    return replace(best, shortfall=guarantee.shortfall(stock, max_error, for_raw, reach=reach, draws=draws))


def _learn(
    stock: Stock, decided: Sequence[int], describe: Describer
) -> tuple[dict[str, Any], Stock, float] | None:
    """A model, the documents that it may be tested on, and its share of the risk."""
    halves = {document: fits_the_score(document) for document in np.unique(stock.document).tolist()}
    fitting = np.array([halves[document] for document in stock.document.tolist()], dtype=bool)
    answered = stock.where(fitting & stock.answered)
    outcomes = dict(zip(answered.key.tolist(), answered.right.tolist(), strict=True))
    keys = [key for key in decided if key in outcomes]
    size = max((size for size in _MILESTONES if size <= len(keys)), default=0)
    if sum(not outcomes[key] for key in keys[:size]) < MIN_OF_EACH:
        return None
    examples = describe()
    model = fit(
        [replace(examples[key], right=outcomes[key]) for key in sorted(keys[:size]) if key in examples]
    )
    if model["kind"] == "raw":
        return None
    held_out, scorer = stock.where(~fitting), Scorer.from_data(model)
    learned = [examples[key].scored_by(scorer) if key in examples else None for key in held_out.key.tolist()]
    scores = [raw if score is None else score for raw, score in zip(held_out.raw, learned, strict=True)]
    return model, replace(held_out, score=np.array(scores, dtype=float)), _MILESTONES[size]
