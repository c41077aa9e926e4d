"""Checks the guarantee in seeded simulations, where the true error rate of every threshold is known.

python -m benchmarks.guarantee [--runs 1000]
"""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import binom

from extraction.scoring.certificate.guarantee import certify
from extraction.scoring.weights import Case

CONFIDENCE = 0.95


@dataclass(frozen=True)
class World:
    name: str
    max_error: float = 0.05
    documents: int = 1500
    spans: float = 1.0  # In the average document.
    scores: str = "calibrated"  # Or: overconfident, useless, inverted.
    review: str = "all"  # Or: routed, unfinished, documents.
    spoiled: float = 0.0  # The share of documents in which every span is wrong.
    long_spoiled: bool = False  # Long documents are spoiled more often, against the stated assumption.


WORLDS = (
    World("calibrated scores"),
    World("overconfident scores", 0.10, scores="overconfident"),
    World("useless scores, just over the limit", scores="useless"),
    World("errors at the top, review of low scores", documents=4000, scores="inverted", review="routed"),
    World("review of low scores, 10% spot checks", documents=5000, review="routed"),
    World("queue worked from the best score, unfinished", documents=2500, review="unfinished"),
    World("3% of documents wholly wrong", documents=600, spans=8, spoiled=0.03),
    World("5.2% of documents wholly wrong", documents=200, spans=8, spoiled=0.052),
    World("whole documents sampled, 2% wholly wrong", 0.10, 1000, 6, review="documents", spoiled=0.02),
    World("overconfident, biased and clustered", 0.10, 1000, 6, "overconfident", "routed", 0.03),
    World("long documents wrong more often", 0.05, 300, 8, spoiled=0.028, long_spoiled=True),
)


def draw(world: World, documents: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each span's document, score, and chance of being wrong given its document."""
    sizes = rng.geometric(1 / world.spans, documents)
    document = np.repeat(np.arange(documents), sizes)
    odds = rng.normal(3.0, 1.8, len(document))
    score, risk = expit(odds), expit(-odds)
    if world.scores == "overconfident":
        score, risk = expit(2 * odds), expit(0.7 - odds)
    elif world.scores == "useless":
        risk = np.full(len(odds), world.max_error * 1.02)
    elif world.scores == "inverted":
        risk = np.where(score >= 0.9, 0.076, 0.005)
    spoiled = rng.random(documents) < world.spoiled * (sizes / world.spans if world.long_spoiled else 1)
    return document, score.round(4), np.where(spoiled[document], 1.0, risk)


def review(world: World, rng: np.random.Generator) -> list[Case]:
    document, score, risk = draw(world, world.documents, rng)
    chance = np.where(score >= 0.9, 0.1, 1.0) if world.review == "routed" else np.ones(len(score))
    decided = rng.random(len(score)) < chance
    if world.review == "unfinished":
        decided = rng.random(len(score)) < np.where(score > 0.97, 0.95, 0.2)
    elif world.review == "documents":
        decided = (rng.random(world.documents) < 0.3)[document]
    wrong = rng.random(len(score)) < risk
    columns = zip(document.tolist(), score.tolist(), wrong.tolist(), decided, chance.tolist(), strict=True)
    return [Case(d, s, w if seen else None, c) for d, s, w, seen, c in columns]


def naive(cases: list[Case], max_error: float) -> float | None:
    """The lowest threshold whose binomial bound passes, with no care for bias, clusters or many tries."""
    decided = sorted((c for c in cases if c.wrong is not None), key=lambda c: -c.score)
    errors = np.cumsum([bool(c.wrong) for c in decided])
    passing = np.flatnonzero(binom.cdf(errors, np.arange(1, len(errors) + 1), max_error) <= 1 - CONFIDENCE)
    return decided[passing[-1]].score if len(passing) else None


def simulate(world: World, runs: int) -> dict[str, float]:
    _, score, risk = draw(world, int(3_000_000 / world.spans), np.random.default_rng(0))
    order = np.argsort(-score)
    ranked, errors = -score[order], risk[order].cumsum() / np.arange(1, len(order) + 1)

    def truth(threshold: float | None) -> tuple[float, float]:
        accepted = 0 if threshold is None else int(np.searchsorted(ranked, -threshold, side="right"))
        return accepted / len(ranked), errors[accepted - 1] if accepted else 0.0

    results = []
    for seed in range(1, runs + 1):
        cases = review(world, np.random.default_rng(seed))
        certificate = certify(cases, world.max_error, CONFIDENCE)
        coverage, error = truth(certificate.threshold if certificate else None)
        careless = truth(naive(cases, world.max_error))[1]
        results.append((bool(certificate), error > world.max_error, careless > world.max_error, coverage))
    allowed = np.flatnonzero(errors[1000:] <= world.max_error)
    best = (allowed[-1] + 1000) / len(errors) if len(allowed) else 0.0
    names = ("certified", "exceeded", "naive", "coverage")
    return dict(zip(names, np.mean(results, axis=0), strict=True)) | {"best": best}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulations of each world")
    runs = parser.parse_args().runs
    print("| World | Limit | Certified | Limit exceeded | By a plain bound | Mean coverage | Best possible |")
    print("| --- " * 7 + "|")
    for world in WORLDS:
        cells = " | ".join(f"{value:.1%}" for value in simulate(world, runs).values())
        print(f"| {world.name.capitalize()} | {world.max_error:.0%} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
