"""How often the statement of error is false, and what trust costs, against the sampling logic alone.

python -m benchmarks.sample [--walks 1000] [--seed 0]
"""

import argparse
import random
from statistics import median

from tests.simulation.sampling import World, walk

_SHARES = {
    "None": 0,
    "A quarter of the limit": 0.25,
    "Half of it": 0.5,
    "Just over it": 1.02,
    "Twice as many": 2,
}
_TRIALS = 200


def walks(seeds: range) -> None:
    print("| Walks | Ever false | End with a number | End within the limit |\n| --- | ---: | ---: | ---: |")
    for name, clean in (("4% to 7% wrong", False), ("Up to 1% wrong", True)):
        totals = map(sum, zip(*(walk(seed, clean=clean) for seed in seeds), strict=True))
        print(f"| {len(seeds):,}, {name} | {' | '.join(map(str, totals))} |", flush=True)


def trials(limit: float, size: int, share: float, seeds: range) -> str:
    outcomes = []
    for seed in seeds:
        world = World(random.Random(seed), limit)
        world.bring(size, share * limit, "waiting")
        outcomes.append(world.try_the_source())
    earned = [checks for checks in outcomes if checks is not None]
    return f"{len(earned) / len(outcomes):.0%}, {median(earned):.0f}" if earned else "0%"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    walks(range(given.seed, given.seed + given.walks))
    cases = [(limit, size) for limit in (0.05, 0.02) for size in (500, 10_000)]
    print(f"\n| Wrong | {' | '.join(f'{limit:.0%} of {size:,}' for limit, size in cases)} |\n{'| --- ' * 5}|")
    for name, share in _SHARES.items():
        seeds = range(given.seed, given.seed + (_TRIALS if share else 1))
        print(f"| {name} | {' | '.join(trials(*case, share, seeds) for case in cases)} |", flush=True)


if __name__ == "__main__":
    main()
