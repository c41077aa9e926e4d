"""Measures inspections, in seeded simulations or on a corpus whose gold spans stand in for the reviewer.

python -m benchmarks.inspections [--runs 2000]
python -m benchmarks.inspections GOLD [PREDICTED] [--threshold 0.9]

Without PREDICTED it runs the tagger. The sample is looked at after every check.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from extraction.scoring.certificate import stopping
from extraction.scoring.certificate.stopping import StoppingRule

CONFIDENCE = 0.95
LIMITS = (0.02, 0.05, 0.10)

Pile = NDArray[np.bool_]  # Whether each span is wrong.


def inspect(pile: Pile, max_error: float, runs: int) -> tuple[float, float]:
    """The share of inspections that pass, and the median number of checks."""
    rule = StoppingRule.fresh(len(pile), max_error, stopping.risk_of(CONFIDENCE, 0) * stopping.WHOLE_PILE)
    results = []
    for seed in range(runs):
        sample = pile[np.random.default_rng(seed).choice(len(pile), rule.most_checks, replace=False)]
        results.append(_run(rule, np.flatnonzero(sample) + 1))
    passed, checks = np.array(results).T
    return float(passed.mean()), float(np.median(checks))


def _run(rule: StoppingRule, errors_at: NDArray[np.intp]) -> tuple[bool, int]:
    """Nothing changes between two errors, so it steps from one to the next."""
    for wrong, place in enumerate([*errors_at.tolist(), rule.most_checks + 1]):
        if rule.passes_at[wrong] < place:
            return True, rule.passes_at[wrong]
        if rule.is_futile(place, wrong + 1):
            return False, place
    raise AssertionError("Every sample ends in a verdict.")


def worlds(max_error: float) -> Iterator[tuple[str, Pile]]:
    for size in (400, 4_000, 100_000):
        allowed = round(size * max_error)
        counts = {"none": 0, "a quarter of the limit": allowed // 4, "half of the limit": allowed // 2}
        counts |= {"one over the limit": allowed + 1, "five times the limit": 5 * allowed}
        for name, wrong in counts.items():
            yield f"{size:,} spans, wrong: {name}", np.arange(size) < wrong
    # Documents of one span, and a few of 15 that are wholly wrong: just enough of those to pass the limit.
    long = int(10_000 * max_error / (1 - max_error) / 15) + 1
    sizes = np.random.default_rng(0).permutation([1] * 10_000 + [15] * long)
    yield "Rare long documents wholly wrong, just over the limit", np.repeat(sizes > 1, sizes)


def accepted_in(gold: str, predicted: str | None, threshold: float) -> Pile:
    from benchmarks.confidence import load

    pairs = [(m.predicted, m.kind) for _, matches in load(gold, predicted) for m in matches if m.predicted]
    return np.array(
        [kind != "exact" for s, kind in pairs if not s.flags and (s.confidence or 0) >= threshold]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", nargs="?")
    parser.add_argument("predicted", nargs="?", help="from `spanreview extract GOLD --ignore-spans`")
    parser.add_argument("--threshold", type=float, default=0.9, help="from which spans are accepted")
    parser.add_argument("--runs", type=int, default=2000, help="inspections of each pile")
    arguments = parser.parse_args()
    print("| Pile | " + " | ".join(f"Passed at {limit:.0%}, median checks" for limit in LIMITS) + " |")
    print("| --- " * (len(LIMITS) + 1) + "|")
    rows: dict[str, list[str]] = {}
    real = arguments.gold and accepted_in(arguments.gold, arguments.predicted, arguments.threshold)
    for limit in LIMITS:
        piles = [(f"{len(real):,} spans, {real.mean():.1%} wrong", real)] if arguments.gold else worlds(limit)
        for name, pile in piles:
            passed, checks = inspect(pile, limit, arguments.runs)
            rows.setdefault(name, []).append(f"{passed:.1%}, {checks:.0f}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
