"""Checks certificates in seeded simulations, where the true error rate of every threshold is known.

python -m benchmarks.guarantee [--runs 1000]

In each run an admin tries to certify again and again as decisions arrive. A run is over the limit if any of
its certificates is.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import expit

from extraction.scoring.certificate.guarantee import Certificate
from extraction.scoring.certificate.plan import propose
from extraction.scoring.certificate.reach import Reach
from extraction.scoring.certificate.stock import Stock
from extraction.scoring.certificate.wagers import Draw
from extraction.scoring.weights import Floats

CONFIDENCE = 0.95
TRIES = 15
_JUST_OVER = 1.02


@dataclass(frozen=True)
class World:
    name: str
    max_error: float = 0.05
    documents: int = 1500
    spans: float = 1.0  # In the average document.
    scores: str = "calibrated"  # Or: overconfident, useless, inverted, perfect.
    review: str = "imports"  # Or: samples, choosy.
    spoiled: float = 0.0  # The share of documents in which every span is wrong.
    long: float = 0.0  # The share of documents that are 15 times as long, and wholly wrong.


WORLDS = (
    World("calibrated scores"),
    World("overconfident scores", 0.10, scores="overconfident"),
    World("useless scores, just over the limit", scores="useless"),
    World("the same, in samples that are asked for", scores="useless", review="samples"),
    World("errors at the top, in samples", scores="inverted", review="samples"),
    World("reviewers skip half of the wrong spans", scores="useless", review="choosy"),
    World("1% of documents long and wholly wrong", documents=300, scores="perfect", long=0.01),
    World("8% of documents long and wholly wrong", documents=300, scores="perfect", long=0.08),
    World("5.1% of documents wholly wrong", documents=600, spans=4, scores="perfect", spoiled=0.051),
    World("1% wholly wrong, in samples", 0.10, 1000, 4, review="samples", spoiled=0.01),
)


def generate(world: World, documents: int, rng: np.random.Generator) -> tuple[Stock, Floats]:
    """Spans that nobody has decided, and each one's chance of being wrong, given its document."""
    long = rng.random(documents) < world.long
    sizes = rng.geometric(1 / world.spans, documents) * np.where(long, 15, 1)
    document = np.repeat(np.arange(documents), sizes)
    odds = rng.normal(3.0, 1.8, len(document))
    score, risk = expit(odds), expit(-odds)
    if world.scores == "overconfident":
        score, risk = expit(2 * odds), expit(0.7 - odds)
    elif world.scores == "useless":
        risk = np.full(len(odds), world.max_error * _JUST_OVER)
    elif world.scores == "inverted":
        risk = np.where(score >= 0.9, 0.076, 0.005)
    elif world.scores == "perfect":
        risk = np.zeros(len(odds))
    spoiled = long | (rng.random(documents) < world.spoiled)
    batch, nothing = document * TRIES // documents, np.zeros(len(document), dtype=bool)
    columns = (np.arange(len(document)), document, batch, 80 * sizes[document], score, score)
    return Stock(*columns, nothing, nothing, nothing), np.where(spoiled[document], 1.0, risk)


def certificates(world: World, rng: np.random.Generator) -> Iterator[Certificate]:
    """All that are granted in one run."""
    stock, risk = generate(world, world.documents, rng)
    wrong = rng.random(len(stock)) < risk
    skipped = wrong & (rng.random(len(stock)) < 0.5) & (world.review == "choosy")
    answered = np.zeros(len(stock), dtype=bool)
    draws: list[Draw] = []
    for attempt in range(TRIES):
        if world.review != "samples":
            answered = (stock.batch <= attempt) & ~skipped
        now = replace(stock, right=answered & ~wrong, wrong=answered & wrong)
        now = replace(now, drawn=answered) if world.review == "samples" else now.where(stock.batch <= attempt)
        proposal = propose(now, world.max_error, CONFIDENCE, draws=draws)
        if proposal.certificate:
            yield proposal.certificate
        if world.review == "samples":
            if not (proposal.shortfall and proposal.shortfall.draw and proposal.shortfall.checks):
                return
            answered[proposal.shortfall.checks] = True
            draws.append(proposal.shortfall.draw)


def simulate(world: World, runs: int) -> dict[str, float]:
    future, risk = generate(world, int(400_000 / world.spans), np.random.default_rng(0))

    @cache
    def ranking(reach: Reach) -> tuple[Floats, Floats]:
        covered = future.within(reach)
        order = np.argsort(-covered.score)
        return -covered.score[order], risk[covered.key[order]].cumsum() / np.arange(1, len(order) + 1)

    def truth(certificate: Certificate) -> tuple[float, float]:
        """The coverage and the error on documents to come."""
        ranked, errors = ranking(certificate.reach)
        accepted = int(np.searchsorted(ranked, -certificate.threshold, side="right"))
        return accepted / len(future), errors[accepted - 1]

    results = []
    for seed in range(1, runs + 1):
        granted = [truth(found) for found in certificates(world, np.random.default_rng(seed))]
        exceeded = any(error > world.max_error for _, error in granted)
        results.append((bool(granted), exceeded, granted[-1][0] if granted else 0.0))
    errors = ranking(Reach(10**9, 10**9, 10**9))[1]
    allowed = np.flatnonzero(errors[20_000:] <= world.max_error)
    best = (allowed[-1] + 20_000) / len(errors) if len(allowed) else 0.0
    names = ("certified", "exceeded", "coverage")
    return dict(zip(names, np.mean(results, axis=0), strict=True)) | {"best": best}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulations of each world")
    runs = parser.parse_args().runs
    print("| World | Limit | Certified | Limit exceeded | Mean coverage | Best by a threshold alone |")
    print("| --- " * 6 + "|")
    for world in WORLDS:
        cells = " | ".join(f"{value:.1%}" for value in simulate(world, runs).values())
        print(f"| {world.name.capitalize()} | {world.max_error:.0%} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
